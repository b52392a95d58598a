"""The HTTP interface gives what the commands give, in the shapes that its schema states."""

import io
import json

import pandas as pd
import pytest
from apps import DAY, ONE, OTHER, Person
from plants import snapshot
from pydantic import TypeAdapter
from typer.testing import CliRunner

from cemcast.cli.main import app as commands
from cemcast.web.api import shapes

SHAPES = {
    "status": shapes.Status,
    "forecasts": list[shapes.Forecast],
    "advice": list[shapes.SetPoint],
    "records": list[shapes.Sample],
}


@pytest.fixture(scope="module")
def program(looker):
    return Person(looker.app, headers={"Authorization": f"Bearer {looker.app.state.policy.token}"})


@pytest.fixture(scope="module")
def printed(original):
    place = f"--workspace={original}", f"--as-of={DAY}"
    return lambda *command: CliRunner().invoke(commands, [*command, *place]).stdout


@pytest.mark.parametrize("name", SHAPES)
def test_each_answer_has_exactly_the_shape_in_the_schema(program, name):
    given, shape = program.get(f"/api/{name}").json(), TypeAdapter(SHAPES[name])
    assert given and shape.dump_python(shape.validate_python(given), mode="json") == given


def test_the_schema_lists_the_interface_alone_and_asks_for_the_token(program):
    paths = program.get("/api/openapi.json").json()["paths"]
    assert set(paths) == {f"/api/{name}" for name in [*SHAPES, "forecast"]}
    assert all(way["security"] for own in paths.values() for way in own.values())


def test_status_advice_and_forecasts_are_those_of_the_commands(program, printed):
    assert program.get("/api/status").json() == json.loads(printed("status", "--json"))
    assert program.get("/api/advice").json() == json.loads(printed("advise", "--json"))
    columns = ["sampled_at", "sample_id", "forecast", "lower", "upper"]
    expected = pd.read_csv(io.StringIO(printed("forecast")))[columns]
    pd.testing.assert_frame_equal(
        pd.DataFrame(program.get("/api/forecasts").json())[columns], expected
    )


def test_records_can_be_cut_by_product_and_day_and_sent_back_for_their_forecasts(program, original):
    query = {"product": ONE.lower(), "from": str(DAY - pd.Timedelta(days=3)), "to": str(DAY)}
    rows, before = program.get("/api/records", params=query).json(), snapshot(original)
    assert len(rows) == 4 and {row["product"] for row in rows} == {ONE}
    issued = {row["sample_id"]: row["forecast"] for row in program.get("/api/forecasts").json()}
    for row in program.post("/api/forecast", json=rows).json():
        assert shapes.Forecast(**row).forecast == pytest.approx(issued[row["sample_id"]], abs=0.02)
    assert snapshot(original) == before


def test_a_row_without_a_date_is_of_today(program):
    rows = [{"blaine": 400, "sampled_at": str(DAY - pd.Timedelta(days=1))}, {"blaine": 410}]
    given = program.post("/api/forecast", params={"product": ONE}, json=rows).json()
    assert [row["sampled_at"] for row in given] == [rows[0]["sampled_at"], str(DAY)]


def test_posted_rows_are_in_our_units_whatever_the_labs_files_use(editor, root, program):
    rows = [{"product": OTHER, "blaine": 410.5, "so3": 2.9, "loi": 6, "colour": "grey"}]
    settings = root / "cemcast.toml"
    told = '[source]\nunits.loi = "fraction"\ncolumns.colour = "mill"'
    settings.write_text(settings.read_text().replace("[source]", told))
    answer = editor.post("/api/forecast", json=rows)
    assert answer.json() == program.post("/api/forecast", json=rows).json()
    assert json.loads(answer.headers["Cemcast-Notes"]) == ["Ignored: colour"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "at least 1"),
        ([{}], "empty"),
        ({"blaine": 400}, "valid list"),
        ([{"blaine": [400]}], "blaine"),
        ([{"blaine": 400}], "product"),
        ([{"product": "CEM IX", "blaine": 400}], "CEM IX"),
        ([{"blaine": 400}] * 5001, "at most 5000"),
    ],
)
def test_bad_rows_are_refused_with_the_cause(program, rows, cause):
    answer = program.post("/api/forecast", json=rows)
    assert answer.status_code == 422 and cause in answer.json()["detail"]
