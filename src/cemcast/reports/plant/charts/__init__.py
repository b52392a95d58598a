"""The geometry of the charts that the morning page and the app draw as SVG.

`frame` holds what they share. Neighbours call `strength`, `drift` and `sample`.
"""
