from datetime import date, time

import pandas as pd
import pytest

from cemcast.records.parsing.fields import HeaderMapper
from cemcast.records.parsing.layout import find_table
from cemcast.records.samples.rows import TableReader
from cemcast.records.sources.contents import read_sheets
from cemcast.settings import Settings, Source


@pytest.fixture
def rows(saved):
    def rows(content):
        mapper = HeaderMapper(Source(), Settings())
        table = find_table(read_sheets(saved(content))[0], mapper)
        return TableReader(table, mapper, Source(), Settings()).read(set())

    return rows


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("Time", "18:30", "18:30"),
        ("Sampling time", "6:30 PM", "18:30"),
        ("время отбора", time(18, 30), "18:30"),
        ("Hora", 0.75, "18:00"),
        ("Saat", "18.30", "18:30"),
        ("Hour", 18, "18:00"),
        ("取样时间", "24:00", "23:59:59"),
        ("Time", None, "00:00"),
        ("Setting", "2:35", "00:00"),
        ("Shift", "06:00-14:00", "00:00"),
    ],
)
def test_a_time_of_day_joins_its_date(rows, header, cell, expected):
    read = rows({"Lab": [["Date", header, "R28"], [date(2024, 3, 4), cell, 58]]})
    assert read.to_dict("index") == {
        2: {"sampled_at": pd.Timestamp(f"2024-03-04 {expected}"), "strength_28d": 58}
    }


def test_a_sampling_time_that_holds_dates_is_the_date(rows):
    read = rows("время отбора;R28\n04.03.2024 18:30;58\n")
    assert read["sampled_at"].item() == pd.Timestamp("2024-03-04 18:30")


def test_a_table_of_phases_alone_is_by_xrd(rows):
    read = rows("Date,Alite,Belite,Lime,Periclase\n2024-03-04,62,15,1.1,0.8\n")
    assert list(read)[1:] == ["alite", "belite", "free_lime", "periclase"]
