"""One night as Prefect shows it, and the work that it does and spares."""

from collections import Counter

import pyarrow.parquet as pq
import pytest
from plants import PRODUCT, day, export, history, new_plant

from cemcast.flows.nightly import nightly
from cemcast.forecast.forecaster import Forecaster
from cemcast.records.simulation import Shift
from cemcast.tasks import attempts
from cemcast.tasks.result import RunFailed
from cemcast.workspace.pulling import intake


def test_a_night_reads_loads_and_forecasts_each_thing_once(plant, monkeypatch):
    calls = Counter()

    def count(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: calls.update([name]) or original(*a, **k))

    for owner, name in (intake, "read_together"), (Forecaster, "load"), (Forecaster, "curing"):
        count(owner, name)
    count(pq, "ParquetFile")
    nightly(plant, day(41))
    assert calls == {"read_together": 1, "ParquetFile": 1, "load": 1, "curing": 1}


def test_a_step_that_fails_is_a_failed_task_and_the_error_is_its_sentence(plant, monkeypatch):
    failed, as_task = [], attempts.as_task

    def watched(name, function):
        note = [lambda task, run, state: failed.append(run.name)]
        return as_task(name, function).with_options(on_failure=note)

    monkeypatch.setattr(attempts, "as_task", watched)
    (plant / "exports/empty.csv").touch()
    state = nightly(plant, day(41), return_state=True)
    assert failed == ["Reading the sources"]
    assert state.message.endswith("empty.csv: the file is empty. Export the records again.")
    with pytest.raises(RunFailed) as failure:
        state.result()
    assert repr(failure.value).startswith("empty.csv")


def test_an_alert_on_a_day_that_already_has_a_candidate_brings_a_retrain(on_prefect, tmp_path):
    root = new_plant(tmp_path, history(100))
    assert [event.event for event in nightly(root, day(99)).events] == ["promoted"]
    export(root, history(100, drifts=[Shift("blaine", day(85), 70)]))
    events = nightly(root, day(99)).events
    assert [(e.product, e.event) for e in events] == [(PRODUCT, "alert"), (PRODUCT, "waiting")]
    assert nightly(root, day(100)).events == ()
