"""Who may use the app: the `policy` that it starts with, named `users`, their `sessions`,
and the page to `sign_in` on.

The `gate` stands before every route and refuses by default, so a screen checks no login itself.
"""
