"""Who may use the app: the `policy` that it starts with, named `users`, and their `sessions`.

The `gate` stands before every route and refuses by default, so a screen checks no login itself.
"""
