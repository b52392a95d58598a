"""The plant's morning page and its notifications, both made from one view.

Neighbours call `morning.render_plant` and `news`.
"""
