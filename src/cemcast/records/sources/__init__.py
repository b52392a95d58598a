"""Files and database queries as grids of cells. Nothing here knows what a cell means.

Neighbours call `files.list_files`, `contents` and `database`.
"""
