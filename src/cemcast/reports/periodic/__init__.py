"""The reports for a period: `month`, `conformity` and `uniformity`, each a page and a workbook.

The command opens the `books`, and hands them to one of the three, which gives a `report.Report`.
"""
