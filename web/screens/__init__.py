"""A module for each screen, with its `router`, which `web.app` lists.

Each has a template of the same name in `web/templates/`, and may have styles in `web/static/`.
"""
