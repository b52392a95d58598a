from datetime import date

from cemcast.plant.last_runs import last_runs, note_run
from cemcast.settings import Settings
from cemcast.workspace.folder import Workspace


def test_damage_stays_noted_through_a_retrain_until_the_next_night(tmp_path):
    workspace = Workspace(tmp_path, Settings(), date(2024, 6, 30))
    note_run(workspace, "nightly", [], ["A file was cut."])
    note_run(workspace, "retrain", [])
    assert last_runs(workspace).notices == ("A file was cut.",)
    note_run(workspace, "nightly", [])
    assert last_runs(workspace).notices == ()
