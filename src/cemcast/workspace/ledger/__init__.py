"""Every value that a source ever gave, on the sample that it belongs to. Nothing here is on disk.

Neighbours give exports to an `opened.OpenLedger`, and ask `history` about the `notes.Ledger` that
it leaves. The other modules are the rules by which an export is entered.
"""
