"""The way from the sources into a ledger, for a night and for a replay of the kept exports.

`deliveries` fetches each export, `owners` says whose settings read it, and `intake` enters it.
Neighbours call `pull`, `store` and `exports` in the folder above.
"""
