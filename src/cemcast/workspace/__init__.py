"""The plant's folder: its lock and state, the stored records, and what the plant has been `told`.

Neighbours open it with `folder`, read the records with `store` and add to them with `pull`. An
export goes through `pulling` into a `ledger`, and is `kept` as it came.
"""
