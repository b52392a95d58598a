"""One product's forecaster: how it is trained, stored and used, and how good it has been.

Neighbours call `forecaster`, `aims`, `training`, `readiness`, `issuing`, `accuracy` and `risk`.
"""
