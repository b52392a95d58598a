from pathlib import Path

import pytest

from cemcast.records.sources.files import list_files, would_list

NAMES = ["a.csv", "b.xlsx", "c.txt", "d.html", ".e.csv", "~$f.xlsx", "g.dat"]
FOLDERS = ["", "lab", "lab/2024", "lab/2024/may", "lab/.old", "north [1]"]
PATTERNS = [".", "a.csv", "lab", "lab/*", "*/*.csv", "lab/**", "**/*.csv", "lab/**/may/[ab].*"]


@pytest.mark.parametrize("pattern", [*PATTERNS, "lab/20??/*.dat", "north [1]", "north [1]/*.txt"])
def test_the_files_foreseen_for_a_source_are_those_that_it_then_lists(tmp_path, pattern):
    (tmp_path / "north [1]").mkdir()
    files = [Path(tmp_path, folder, name) for folder in FOLDERS for name in NAMES]
    foreseen = {file for file in files if would_list(tmp_path / pattern, file)}
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    assert foreseen == set(list_files(tmp_path / pattern))
