"""Which sample each row of an export is, and how the export stands to those before it.

Nothing here changes a sample. The ledger calls `rows.match_rows`, and asks `succession` about the
`match.Match` that it gives.
"""
