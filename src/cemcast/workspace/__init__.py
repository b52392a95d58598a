"""The plant's folder: its lock and state, the ledger of results, and the issued forecasts.

Neighbours open it with `folder`, and read and write it only through these modules.
"""
