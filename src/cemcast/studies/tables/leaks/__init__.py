"""Tells a table's inputs from the columns that would give the target away or only name the rows.

Neighbours call `judging.judge_columns`.
"""
