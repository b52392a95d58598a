"""From the tables of whole files and queries to one row for each sample or measurement.

Neighbours call `reading.read_together`, and get an `export.Export` for each file or query.
"""
