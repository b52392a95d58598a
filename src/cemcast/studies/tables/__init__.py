"""A lab's own table: its columns, its mixes, and which columns are inputs.

Every kind of study may call these modules.
"""
