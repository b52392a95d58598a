"""The plant's folder: its lock and state, the stored records, and the issued forecasts.

Neighbours open it with `folder`, read the records with `store` and add to them with `pull`. An
export goes from `deliveries` through `intake` into a `ledger`, and is `kept` as it came.
"""
