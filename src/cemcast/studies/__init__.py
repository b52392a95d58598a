"""Lab experiments without a time axis, with a folder for each kind of study.

Neighbours call a folder's `study` module, which returns a `result.Study`.
"""
