import os
import subprocess
import sys

from cemcast.records.simulation import as_export, simulate

AS_ON_WINDOWS = """
import os, types, typer.core
from cemcast.cli.main import main

typer.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
main()
"""


def on_windows(*arguments, **options):
    """Run a command with Typer believing that it is on Windows."""
    command = [sys.executable, "-c", AS_ON_WINDOWS, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def test_a_glob_stays_one_source_and_a_tilde_is_the_home_folder(tmp_path):
    export = as_export(simulate(12))
    export[:6].to_csv(tmp_path / "first.csv", index=False)
    export[6:].to_csv(tmp_path / "second.csv", index=False)
    env = os.environ | {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    done = on_windows("init", "*.csv", "--workspace", "~/north", cwd=tmp_path, env=env)
    assert done.returncode == 0, done.stderr
    assert '/*.csv"' in (tmp_path / "north/cemcast.toml").read_text(encoding="utf-8")


def test_the_glob_of_fleet_is_expanded_as_a_shell_would(tmp_path):
    (tmp_path / "--no-such-option").mkdir()  # so that the command ends before any work
    assert "--no-such-option" in on_windows("fleet", "*", cwd=tmp_path).stderr
