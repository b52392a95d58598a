"""The environment variables that cemcast sets."""

import ast
from pathlib import Path

import cemcast


def writes_in(source):
    """The lines that use the environment other than to read a value."""
    nodes = list(ast.walk(ast.parse(source)))
    reads = [
        node.value
        for node in nodes
        if (isinstance(node, ast.Attribute) and node.attr in ("get", "values"))
        or (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load))
    ]
    writers = ("environ", "environb", "putenv", "unsetenv")
    return [
        node.lineno
        for node in nodes
        if getattr(node, "attr", getattr(node, "name", None)) in writers and node not in reads
    ]


def test_only_the_environment_module_writes_to_the_environment():
    package = Path(cemcast.__file__).parent
    modules = list(package.rglob("*.py"))
    assert package / "cli/main.py" in modules
    writers = [module for module in modules if writes_in(module.read_text(encoding="utf-8"))]
    assert writers == [package / "environment.py"]
