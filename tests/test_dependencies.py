"""What pyproject.toml declares."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import cemcast

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
EXTRAS = PROJECT["optional-dependencies"]
DECLARED = [Requirement(r) for r in PROJECT["dependencies"] + EXTRAS["dask"] + EXTRAS["postgres"]]


def imported():
    for module in Path(cemcast.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(module.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    declared = {canonicalize_name(requirement.name) for requirement in DECLARED}
    providers = packages_distributions()
    others = set(imported()) - sys.stdlib_module_names - {"cemcast"}
    assert "prefect" in others
    assert [n for n in others if declared.isdisjoint(map(canonicalize_name, providers[n]))] == []


def test_every_dependency_has_a_lower_bound():
    assert [r.name for r in DECLARED if ">=" not in {s.operator for s in r.specifier}] == []
