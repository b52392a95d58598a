import json

import pytest

from cemcast.records.simulation import as_export, simulate

FAULTS = {
    "empty": ("", "empty"),
    "undated": ("sample,blaine,strength_28d\n1,400,58\n", "date"),
    "no result": ("date,blaine,strength_7d\n2024-01-01,400,45\n", "28-day"),
}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def young(cemcast, tmp_path_factory):
    """A workspace whose first file had 12 rows."""
    folder = tmp_path_factory.mktemp("young")
    as_export(simulate(12)).to_csv(folder / "lab.csv", index=False)
    return folder, cemcast("run", "lab.csv", "--as-of", "2023-03-01", cwd=folder).stderr


def test_a_first_file_of_12_rows_is_stored_with_word_of_how_many_more(cemcast, young):
    folder, told = young
    assert "18 more" in told
    (product,) = json.loads(cemcast("status", "--json", cwd=folder).stdout)["products"]
    assert (product["samples"], product["champion"], product["versions"]) == (12, None, 0)


@pytest.mark.parametrize(("text", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_bad_first_file_gets_one_message_and_creates_nothing(cemcast, tmp_path, text, cause):
    (tmp_path / "lab.csv").write_text(text)
    (message,) = cemcast("run", "lab.csv", cwd=tmp_path, code=2).stderr.splitlines()
    assert message.startswith("lab.csv")
    assert cause in message
    assert not (tmp_path / "plant").exists()


@pytest.mark.parametrize("text", [text for text, _ in FAULTS.values()], ids=FAULTS)
def test_a_bad_later_file_leaves_the_workspace_as_it_was(cemcast, young, text):
    folder, _ = young
    (folder / "bad.csv").write_text(text)
    before = snapshot(folder)
    assert "bad.csv" in cemcast("run", "bad.csv", cwd=folder, code=2).stderr
    assert snapshot(folder) == before


def test_a_misspelt_setting_is_named_with_the_likely_one(cemcast, tmp_path):
    (tmp_path / "cemcast.toml").write_text("target_agee = 28\n")
    before = snapshot(tmp_path)
    told = cemcast("run", "--workspace", tmp_path, code=2).stderr
    assert '"target_agee" is not a setting. Did you mean "target_age"?' in told
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["status", "--workspace", "nowhere"], "cemcast run FILE"),
        (["run", "--as-of", "2023-02-01"], "last ran as of 2023-03-01"),
        (["run", "--as-of", "2099-01-01"], "2099-01-01 has not come yet"),
        (["run", "lab.csv", "--workspace", "new", "--as-of", "2099-01-01"], "has not come yet"),
        (["demo", "--workspace", "new", "--as-of", "2099-01-01"], "has not come yet"),
        (["run", "--as-of", "1/2/2023"], "YYYY-MM-DD"),
        (["init", "lab.csv"], "is set up already"),
        (["demo"], "Give the demo a new folder"),
        (["rollback"], "no earlier model"),
        (["rollback", "--product", "CEM I 52.5 M"], 'Did you mean "CEM I 52.5 N"?'),
        (["explain", "B9"], 'No sample is numbered "B9"'),
    ],
)
def test_a_command_that_cannot_be_done_says_why_and_changes_nothing(
    cemcast, young, arguments, remedy
):
    folder, _ = young
    before = snapshot(folder)
    assert remedy in cemcast(*arguments, cwd=folder, code=2).stderr
    assert snapshot(folder) == before


def test_a_folder_with_another_page_is_not_made_a_workspace(cemcast, tmp_path):
    (tmp_path / "lab.csv").write_text("date,strength_28d\n2024-03-04,58\n")
    (tmp_path / "report.html").write_text("mine")
    before = snapshot(tmp_path)
    assert (
        "report.html" in cemcast("run", "lab.csv", "--workspace", ".", cwd=tmp_path, code=2).stderr
    )
    assert snapshot(tmp_path) == before


def test_settings_written_by_hand_are_kept_by_init(cemcast, tmp_path):
    (tmp_path / "lab.csv").write_text("date,strength_28d\n03/04/2024,58\n")
    assert "date_format" in cemcast("init", "lab.csv", cwd=tmp_path, code=2).stderr
    (tmp_path / "plant").mkdir()
    (tmp_path / "plant/cemcast.toml").write_text('[[source]]\ndate_format = "%m/%d/%Y"\n')
    cemcast("init", "lab.csv", cwd=tmp_path)
    assert "2024-03-04" in cemcast("read", "lab.csv", cwd=tmp_path).stdout
    assert "lab.csv" in (tmp_path / "plant/cemcast.toml").read_text(encoding="utf-8")


def test_an_old_export_is_stored_as_dormant_with_the_day_to_try_it_on(cemcast, tmp_path):
    as_export(simulate(40)).to_csv(tmp_path / "lab.csv", index=False)
    told = cemcast("run", "lab.csv", "--as-of", "2024-01-01", cwd=tmp_path).stderr
    assert "dormant" in told
    assert "--as-of 2023-02-09" in told
