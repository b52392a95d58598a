"""The plant's morning page, its notifications and what commands print, all made from one view.

Neighbours call `morning`, `fleet`, `news` and `summary`.
"""
