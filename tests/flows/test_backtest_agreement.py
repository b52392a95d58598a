from datetime import timedelta

import pandas as pd
from plants import load_records

from cemcast.evidence.replay import replay
from cemcast.flows.nightly import nightly
from cemcast.records.columns import KEY
from cemcast.records.simulation import START, Shift, as_export, simulate
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.told.issued import load_issued

# With a 3-day target, first model, alert and a real verdict all fit in a few nights.
SETTINGS = """
target_age = 3
stages = [0, 2]
source = {path = "lab.csv"}
products."CEM I 52.5 N".band = [33, 39]
"""


def test_a_backtest_gives_the_forecasts_and_events_of_real_runs(on_prefect, tmp_path):
    nights = [START + timedelta(days=n) for n in range(140, 151)]
    rise = Shift("loi", nights[0] - timedelta(days=6), 3.0)
    history = simulate(151, per_day=5, ages=(2, 3), missing=0.1, drifts=[rise])
    as_export(history[history["sampled_at"] <= str(nights[-4])]).to_csv(
        tmp_path / "lab.csv", index=False
    )
    (tmp_path / "cemcast.toml").write_text(SETTINGS)
    events = [event for night in nights for event in nightly(tmp_path, night).events]

    workspace = open_workspace(tmp_path, nights[-1])
    replayed = replay(load_records(workspace), nights[0], workspace.settings)
    assert [tuple(row) for row in replayed.events.to_numpy()] == [
        (e.date, e.product, e.event, e.detail) for e in events
    ]
    assert {"promoted", "refused"} & {event.event for event in events[2:]}
    issued = load_issued(workspace).drop_duplicates([*KEY, "stage", "issued_on"], keep="last")
    expected = replayed.forecasts.drop(columns="actual")
    assert len(expected) == 8 * 5 * 2
    pd.testing.assert_frame_equal(
        expected[[*KEY, "stage", "issued_on"]].merge(issued)[expected.columns], expected
    )
