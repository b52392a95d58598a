"""What a grid's cells mean: headers, numbers, dates and units, in the words of many labs.

`samples` builds records from these modules. Studies call `tables.read_table` and `vocabulary`.
"""
