"""Why strength changed: whether it was the lab or the cement, and what each cause added.

It reads the records alone, and no model. Neighbours call `lab`, `cement` and `period`.
"""
