"""What if gives the command's figures, with what a move costs."""

import io

import pandas as pd
import pytest
from apps import DAY, ONE, SETTINGS
from typer.testing import CliRunner

from cemcast.cli.main import app as command

PASTED = "Mill\tBlaine (cm²/g)\tSO3 %\nMill 1\t3850\t2,9\n"


def forecast(root, *arguments):
    place = "--workspace", root, "--as-of", DAY, "--product", ONE
    done = CliRunner().invoke(command, ["forecast", *map(str, (*arguments, *place))])
    return pd.read_csv(io.StringIO(done.stdout))


def assert_shown(rows, page):
    assert len(rows)
    for row in rows.itertuples():
        assert f"Forecast {row.forecast:.1f} MPa" in page
        assert f"90% range {row.lower:.1f}–{row.upper:.1f} Outside the band {row.risk:.0%}" in page


def test_a_moved_lever_is_forecast_as_the_command_forecasts_it(looker, original):
    looker.read("what-if", **{"set.blaine": "470"})  # must leave nothing behind
    page = looker.read("what-if", **{"set.blaine": "360", "set.loi": "2,5"})
    assert_shown(forecast(original, "--set", "blaine=360,loi=2.5"), page)
    assert "no cost to show" in page


def test_a_typed_or_pasted_analysis_is_forecast_as_a_file_of_it_is(looker, original, tmp_path):
    (tmp_path / "new.csv").write_text(PASTED, encoding="utf-8")
    rows = forecast(original, tmp_path / "new.csv")
    typed = {"mill": "Mill 1", "set.blaine": "385", "set.so3": "2,9"}
    assert_shown(rows, looker.read("what-if", by="typing", **typed))
    assert_shown(rows, looker.read("what-if", by="pasting", pasted=PASTED))


def test_a_move_is_priced_from_where_each_mill_stands(root, reader, app):
    priced = SETTINGS.replace("band =", "tonnes_per_year = 100_000\nband =") + "cost = 0.02\n"
    (root / "cemcast.toml").write_text(priced)
    records = app.state.site.plants["north"].look().view.records
    now = records[records["product"] == ONE]["blaine"].iloc[-1]
    page = reader.read("what-if", **{"set.blaine": now - 25})
    assert "Cost −0.50 a tonne −50,000 a year" in page


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"set.blaine": "fine"}, 'Blaine fineness: "fine" gives no number'),
        ({"set.blaine": "-20"}, "looks like a change"),
        ({"set.blaine": "520"}, "out of range, 340 to 480"),
        ({"by": "typing", "set.so3": "29"}, "is impossible"),
        ({"by": "pasting", "pasted": "385\t2.9"}, "header row too"),
        ({"by": "pasting", "pasted": "Product,Blaine\nOther,400"}, "rows of Other are left out"),
        ({"by": "pasting", "pasted": "Blaine,SO3\n" + "400,3\n" * 2000}, "Paste fewer rows"),
    ],
)
def test_what_cant_be_forecast_is_said_beside_the_form(looker, query, words):
    assert words in looker.read("what-if", **query)
