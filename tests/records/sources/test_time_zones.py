"""A time with a UTC offset falls on the day that it was at the plant."""

import os

import pandas as pd
import pytest

from cemcast.api import read_records
from cemcast.settings import Settings


def day_in(path, timezone):
    (sampled,) = read_records(path, Settings(schedule={"timezone": timezone}))["sampled_at"]
    return sampled.day


def export(folder, time):
    (folder / "lab.csv").write_text(f"date,strength_28d\n{time},58.3\n", encoding="utf-8")
    return folder / "lab.csv"


@pytest.mark.parametrize(
    ("time", "day"),
    [
        ("2024-03-14T23:30:00Z", 15),
        ("2024-03-14T20:59:59.5Z", 14),
        ("2024-03-14 23:30:00+00", 15),
        ("2024-03-14 23:30 +03:00", 14),
        ("2024-03-14T16:30-0500", 15),
        ("2024-03-14 16:30:00-05:00", 15),
        ("2024-03-14T02:15+05:30", 13),
        ("14/03/2024 23:30 UTC", 15),
        ("14/03/2024 16:30 GMT-5", 15),
        ("2024-03-14T23:30:00", 14),
        ("2024-03-14 22:00-06:00", 14),  # a night shift
        ("2024-03-14 14:00:00-22:00", 14),
    ],
)
def test_text_with_an_offset_is_converted_and_other_text_is_not(tmp_path, time, day):
    assert day_in(export(tmp_path, time), "Europe/Istanbul") == day


def test_a_typed_cell_is_converted_as_its_text_is(tmp_path):
    table = pd.DataFrame({"date": [pd.Timestamp("2024-03-14 23:30Z")], "strength_28d": 58.3})
    table.to_parquet(tmp_path / "lab.parquet")
    assert day_in(tmp_path / "lab.parquet", "Europe/Istanbul") == 15


def test_without_a_setting_the_computers_zone_is_the_plants(cemcast, tmp_path):
    lab, in_lima = export(tmp_path, "2024-03-14T02:00:00Z"), os.environ | {"TZ": "America/Lima"}
    assert "\n2024-03-13," in cemcast("read", lab, cwd=tmp_path, env=in_lima).stdout
