"""The web app: like `cli/`, it parses, calls the domain and shows. It computes nothing of its own.

`access/` decides who gets in, each module of `screens/` is one screen, and `api/` serves programs.
A screen needs `visits` for its plant and its user, and `forms` for anything that it changes.
"""
