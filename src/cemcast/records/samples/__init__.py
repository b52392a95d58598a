"""One table's rows in our columns and units, without the rows that are no samples.

`exports` calls `rows.TableReader`, and the other modules serve that. `neighbours` gives it the
table's fields, with those that `per_result` and `specimen_columns` find.
"""
