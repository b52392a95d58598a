"""What the records say before anything is chosen: where the levers and the next cement stand.

`samples` picks the mills' own samples, `level` follows their strength, and `trials` reads a trial.
`mills` puts those together for one mill, and `staleness` says whether they are too old.
"""
