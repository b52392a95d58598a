import json

import pandas as pd
import pytest
from plants import PRODUCT, SETTINGS, day, load_records, view

import cemcast
from cemcast.cli.plant.advice import advise
from cemcast.flows.nightly import nightly
from cemcast.reports.tables import plant_tables
from cemcast.tasks.result import RunFailed
from cemcast.workspace.folder import open_workspace

LEVER = f'products."{PRODUCT}" = {{ target = 45, levers.blaine.range = [300, 600] }}'


@pytest.fixture
def steered(plant):
    (plant / "cemcast.toml").write_text(SETTINGS + LEVER, encoding="utf-8")
    return plant


def test_a_move_is_the_same_everywhere_and_is_kept_and_sent_once(steered, receiver, capsys):
    for _ in range(2):
        summary = nightly(steered, day(40)).summary
    (line,) = (line.strip() for line in summary if line.startswith("  Raise Blaine from"))
    assert "".join(receiver.messages).count(f"{PRODUCT}: {line}") == 1

    capsys.readouterr()
    advise(True, steered, day(40))
    rows = pd.DataFrame(json.loads(capsys.readouterr().out))
    workspace = open_workspace(steered, day(40))
    called = cemcast.advise(load_records(workspace), day(40), workspace.settings)
    kept = plant_tables(view(steered, day(40)))["advice"]
    for other in called, kept[list(rows)]:
        pd.testing.assert_frame_equal(other, rows.astype(called.dtypes))

    nightly(steered, day(41))
    assert "".join(receiver.messages).count("Raise Blaine") == 1


def test_a_failure_of_the_advice_is_told_and_costs_no_forecast(steered, monkeypatch):
    monkeypatch.setattr("cemcast.advice.guidance.advise", lambda *_, **__: 1 / 0)
    with pytest.raises(RunFailed, match="Advising failed") as failure:
        nightly(steered, day(41))
    assert "forecast the 3 still curing" in "".join(failure.value.result.summary)
    assert "Advising failed" in (steered / "report.html").read_text(encoding="utf-8")
