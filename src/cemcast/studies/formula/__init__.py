"""Closed-form laws of strength, fitted to a table and written for a spreadsheet.

Neighbours call `study.formula_study`.
"""
