"""Pages, plots and spreadsheets. They show what lower layers worked out, and decide nothing.

This folder holds the parts that all pages share, and each folder inside it one kind of page.
"""
