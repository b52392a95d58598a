"""The commands, which parse, call and print. Each imports its libraries only when it runs.

Nothing imports this folder.
"""
