"""From parsed tables to one row for each sample or measurement of an export.

Neighbours call `reading.read_together`, and get an `export.Export` for each file or query.
"""
