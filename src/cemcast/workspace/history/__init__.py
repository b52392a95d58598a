"""What a ledger says: the records on any day, their changes, and what needs the user's attention.

Nothing here changes a ledger. Neighbours ask a `store.Store`, which calls these.
"""
