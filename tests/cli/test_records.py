import io
import re

import pandas as pd
import pytest
from labs import Lab, Plant


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A plant with one correction, whose export has since lost ten rows."""
    plant, sheet = Plant(tmp_path_factory.mktemp("records") / "plant"), Lab(0).sheet()
    plant.pull(40, sheet)
    sheet.loc[5, "strength_28d"] = 50.05
    plant.pull(41, sheet.drop(index=range(30, 40)))
    return plant.root.parent


def table(done):
    return pd.read_csv(io.StringIO(done.stdout))


def test_records_and_their_changes_are_given_as_of_a_day(cemcast, folder):
    then = table(cemcast("records", "--as-of", "2024-02-10", cwd=folder))
    assert len(then) == len(Lab(0).sheet())
    assert 50.05 not in set(then["strength_28d"])
    first = table(cemcast("records", "--changes", cwd=folder)).iloc[0].drop(["product", "before"])
    assert first.to_dict() == {
        "date": "2024-02-11",
        "sampled_at": str(Lab(0).sheet().at[5, "sampled_at"]),
        "sample_id": "K105",
        "column": "strength_28d",
        "after": 50.05,
        "origin": "lab.csv, row 7",
    }


def test_records_replace_only_a_file_that_they_were_saved_to(cemcast, folder):
    for _ in range(2):
        cemcast("records", "--out", "saved.xlsx", cwd=folder)
    pd.read_excel(folder / "saved.xlsx").to_csv(folder / "mine.csv", index=False)
    assert "did not write" in cemcast("records", "--out", "mine.csv", cwd=folder, code=2).stderr


def test_a_large_withdrawal_is_listed_with_the_command_that_makes_it(cemcast, folder):
    (question,) = table(cemcast("records", "--held", cwd=folder))["question"]
    assert question.startswith("lab.csv has lost 10 rows")
    command = re.search(r"`cemcast (.*)`", question)[1].split()
    assert "Stored 10 withdrawals." in cemcast(*command, cwd=folder).stderr
    assert "Nothing is held" in cemcast(*command, cwd=folder, code=2).stderr


def test_a_first_file_in_another_encoding_needs_no_settings_file(cemcast, tmp_path):
    (tmp_path / "lab.csv").write_bytes("Дата;Продукт;R28\n2024-03-04;ЦЕМ I;58,3\n".encode("cp1251"))
    assert "--encoding" in cemcast("init", "lab.csv", cwd=tmp_path, code=2).stderr
    cemcast("init", "lab.csv", "--encoding", "cp1251", cwd=tmp_path)
    assert table(cemcast("read", cwd=tmp_path))["product"].tolist() == ["ЦЕМ I"]
