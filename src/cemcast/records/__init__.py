"""The lab's records: the names and units of their columns, and what was known when.

Any layer may call these modules. A file passes through `sources`, `parsing`, `samples` and
`exports`. `joining` adds measurements to samples, and `checks` finds what looks wrong.
"""
