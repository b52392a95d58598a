"""The reports for a period: `month`, `conformity` and `uniformity`, each a page and a workbook.

Neighbours call `kinds.report_on`, which opens the `books` and hands them to one of the three.
"""
