"""The `study` commands, with their options and the way in which each writes and logs its results.

`main` adds `commands.app`.
"""
