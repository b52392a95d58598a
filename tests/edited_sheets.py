"""Editing a simulated lab's sheet, and reading what became of it."""

import pandas as pd

DAY = 50  # the day after the sheet's last
RESULTS = ["so3", "loi", "blaine", "strength_2d", "strength_7d", "strength_28d"]


def edited(sheet, row, **cells):
    sheet = sheet.astype(dict.fromkeys(cells, object))
    sheet.loc[row, list(cells)] = list(cells.values())
    return sheet


def value(plant, sheet, row, column="strength_28d"):
    return plant.records().set_index("sample_id").at[sheet.at[row, "sample_id"], column]


def results(table):
    """Each row's date and results, in an order of their own."""
    rows = table.assign(sampled_at=pd.to_datetime(table["sampled_at"]).astype("str"))
    return sorted(map(tuple, rows[["sampled_at", *RESULTS]].fillna(0).to_numpy()))
