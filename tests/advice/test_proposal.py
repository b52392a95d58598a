import re
import tomllib

import pandas as pd
import pytest

from cemcast.advice.proposal import proposed_levers, proposed_lines
from cemcast.records.proposal import propose_settings
from cemcast.records.simulation import simulate
from cemcast.settings import Settings, Source, parse_settings


@pytest.mark.parametrize(
    ("name", "inputs", "ranges"),
    [
        ("CEM I 52.5 N", {"blaine": 403.0, "residue_45": 8.0}, {"blaine": (380, 430)}),
        ("CEM I 52.5 N", {"clinker": 92.0, "gypsum": 5.0}, {"clinker": (91, 95)}),
        ("CEM II/A-L 42.5 R", {"limestone": 19.0}, {"limestone": (16, 20)}),
        ("CPN 50", {"residue_45": 1.5, "slag": 1.0}, {"residue_45": (0, 4), "slag": (0, 4)}),
        ("CEM III/A 42.5 N", {"clinker": 45.0, "slag": 50.0}, {"slag": (47, 53)}),
        ("CEM I 52.5 N", {"so3": 3.0, "slag": 0.0}, {}),
    ],
)
def test_a_proposed_range_keeps_to_the_records_and_the_cements_type(name, inputs, ranges):
    records = pd.DataFrame({"sampled_at": pd.date_range("2024", periods=20), "product": name})
    levers = proposed_levers(records.assign(**inputs), name, Settings())
    assert {column: lever.range for column, lever in levers.items()} == ranges


def test_the_levers_that_init_writes_count_once_their_marks_are_removed():
    text = propose_settings(simulate(60), Source(path="lab.csv"), {}, [], proposed_lines)
    as_written, chosen = (
        parse_settings(tomllib.loads(each)).product("CEM I 52.5 N")
        for each in (text, re.sub(r"(?m)^# (?=levers|tonnes)", "", text))
    )
    assert not as_written.levers
    assert chosen.levers["blaine"].step == 10
