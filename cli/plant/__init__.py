"""The commands that show a plant's workspace, or add a person's word to it.

None pulls records or starts a server. `main` adds each module's `app`.
"""
