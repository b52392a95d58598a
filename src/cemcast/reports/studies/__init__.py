"""A page for each kind of study.

The commands call each module's `render_…`.
"""
