"""What was said, on disk: the kept exports, the journal, and a ledger of format 1.

Nothing else in `records/` is the truth. Neighbours read it through `store` and add to it through
`pull`.
"""
