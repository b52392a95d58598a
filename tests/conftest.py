import gc
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

gc.set_threshold(50_000)  # as the command does: the libraries' imports make millions of objects


def pytest_collection_finish():
    gc.freeze()  # what the imports made stays, so the collector need not look at it again


@pytest.fixture(scope="session")
def lacking():
    """Skip a test for want of something, except in CI, where that is a failure."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def reference_data(lacking):
    folder = os.environ.get("CEMCAST_DATA")
    if not folder or not Path(folder).is_dir():
        lacking("set CEMCAST_DATA to the folder that holds the reference data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def chromium(lacking):
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    return path or lacking("no chromium on PATH")


@pytest.fixture(scope="module")
def browser(chromium):
    """Closed after each module: while it is open, Playwright holds the thread's event loop."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def read_only(lacking):
    """Make a folder read-only for a block. Permissions don't bind root, who gets a mount."""

    @contextmanager
    def made_read_only(folder):
        if sys.platform == "win32":
            lacking("a read-only folder needs chmod or mount")
        lock, unlock = ["chmod", "-R", "a-w", folder], ["chmod", "-R", "u+w", folder]
        if os.geteuid() == 0:
            lock, unlock = ["mount", "-o", "bind,ro", folder, folder], ["umount", "--lazy", folder]
        if subprocess.run(lock, capture_output=True).returncode:
            lacking("a read-only folder needs another user than root, or the right to mount")
        try:
            yield
        finally:
            subprocess.run(unlock, check=True)

    return made_read_only


@pytest.fixture(scope="session")
def forked(tmp_path_factory):
    """Run the command without waiting for its imports. See forking.py."""
    outputs = [tmp_path_factory.mktemp("told") / name for name in ("stdout", "stderr")]
    start = [sys.executable, "-P", Path(__file__).with_name("forking.py")]
    with subprocess.Popen(
        start, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as parent:

        def run(arguments, cwd="."):
            given = {"arguments": arguments, "cwd": Path(cwd).resolve(), "env": dict(os.environ)}
            print(
                json.dumps(given | {"outputs": outputs}, default=str), file=parent.stdin, flush=True
            )
            code = int(parent.stdout.readline())
            told = (path.read_text(encoding="utf-8") for path in outputs)
            return subprocess.CompletedProcess(arguments, code, *told)

        yield run


@pytest.fixture(scope="session")
def cemcast(request):
    """Run the command as a user would: `cemcast("read", file, cwd=folder)`.

    With any other option, such as `env`, the installed program is started from nothing.
    """
    program = shutil.which("cemcast", path=Path(sys.executable).parent)

    def run(*arguments, code=0, **options):
        arguments = list(map(str, arguments))
        if sys.platform == "linux" and options.keys() <= {"cwd"}:
            done = request.getfixturevalue("forked")(arguments, **options)
        else:
            done = subprocess.run(
                [program, *arguments], capture_output=True, encoding="utf-8", **options
            )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
