"""From parsed tables to records with one row for each sample.

Neighbours call `export`, which reads a file or a query's sheet, and `exclusions`.
"""
