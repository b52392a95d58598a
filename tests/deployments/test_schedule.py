"""Which schedules and time zones are accepted."""

import pytest
from plants import SETTINGS

from cemcast.deployments.schedule import require_schedule
from cemcast.errors import InputError
from cemcast.workspace.folder import open_workspace


def check(folder, setting=""):
    (folder / "cemcast.toml").write_text(SETTINGS + setting, encoding="utf-8")
    require_schedule(open_workspace(folder))


@pytest.mark.parametrize("line", ["@daily", "0 5 * * sat-mon", "0 5 L * *", "0 5 29 2 *"])
def test_a_line_that_prefect_can_follow_is_accepted(tmp_path, line):
    assert check(tmp_path, f'schedule.nightly = "{line}"') is None


@pytest.mark.parametrize("line", ["0 5 LW * *", "H 5 * * *", "0 5 31 4 *", "0 5 * * * *", ""])
def test_any_other_line_is_refused(tmp_path, line):
    with pytest.raises(InputError, match="is no cron schedule"):
        check(tmp_path, f'schedule.nightly = "{line}"')


def test_a_mistyped_tz_is_refused_unless_the_plant_names_its_zone(tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Istambul")
    with pytest.raises(InputError, match='TZ holds "Europe/Istambul"'):
        check(tmp_path)
    check(tmp_path, 'schedule.timezone = "Europe/Istanbul"')
    monkeypatch.setenv("TZ", "Europe/Istanbul")
    check(tmp_path)
