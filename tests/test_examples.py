"""The examples in docstrings run."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import cemcast

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    for path in sorted(ROOT.glob("src/cemcast/**/*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_modules_examples_give_what_they_show(name):
    result = doctest.testmod(import_module(name))
    assert result.attempted
    assert not result.failed


def test_every_public_name_can_be_called():
    assert all(callable(getattr(cemcast, name)) for name in cemcast.__all__)
