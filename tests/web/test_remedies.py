"""No page sends a person without a terminal to a command, or to a file that a screen edits."""

import ast
import re
from importlib.resources import files
from pathlib import Path

import pytest
from apps import OTHER

from cemcast.web.pages import NAVIGATION
from cemcast.web.remedies import in_the_app

SHOWN_FROM = "advice", "conformity", "drift", "night", "plant"


def texts_in(package):
    """Every string that is no docstring, with X for each value in it."""
    for path in Path(str(files(f"cemcast.{package}"))).rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.JoinedStr):
                skipped |= set(node.values)
                yield "".join(p.value if isinstance(p, ast.Constant) else "X" for p in node.values)
            elif isinstance(node, ast.Constant) and node not in skipped:
                yield str(node.value)


def test_every_command_that_a_concern_or_an_advice_names_has_its_screen():
    said = [text for package in SHOWN_FROM for text in texts_in(package) if "`cemcast " in text]
    assert len(said) > 5
    assert [text for text in map(in_the_app, said) if "`cemcast " in text] == []


def test_no_screen_names_a_command_or_asks_for_an_edit_of_the_file(looker):
    for path in NAVIGATION.keys() - {"settings"}:
        assert not re.search(r"cemcast\.toml|`| --[a-z]", looker.read(path, product=OTHER)), path
    assert re.search(r"suggest Blaine fineness from \d+ to \d+ in steps of 10\.", looker.read(""))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("It is void. `cemcast status` says why.", "It is void. The Models screen says why."),
        ("Withdraw them with `cemcast accept a1`.", "Withdraw them on the Lab values screen."),
        ("Set band or spec in cemcast.toml.", "Set a band or a limit in Settings."),
        ("Give the first day with --date.", "Give the first day with “First day”."),
        ("Sample A--to 7 is odd.", "Sample A--to 7 is odd."),
    ],
)
def test_a_remedy_names_the_screen_or_the_field(text, shown):
    assert in_the_app(text) == shown


def test_how_a_file_is_read_is_chosen_from_lists_at_first_and_passed_on_later():
    text = 'No date is found. Set date_format = "%d/%m/%Y" under [[source]] in cemcast.toml.'
    assert in_the_app(text, True) == "No date is found. Choose it from the lists on this page."
    assert in_the_app(text).endswith(f"looks after cemcast: {text.partition('. ')[2]}")
