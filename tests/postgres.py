"""A real PostgreSQL server on loopback, as a pytest plugin."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
import sqlalchemy as sql


def _programs():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    return Path(found).resolve().parent if found else None


@pytest.fixture(scope="session")
def postgres_server(lacking):
    """The address of a server that lasts for the test run, with a password of its own."""
    programs = _programs() or lacking("PostgreSQL's initdb isn't installed")
    owner = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses root
    password = secrets.token_hex(12)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    with tempfile.TemporaryDirectory(prefix="cemcast-postgres-") as name:
        folder = Path(name)
        (folder / "password").write_text(password, encoding="utf-8")
        if owner:
            shutil.chown(folder, owner)
            shutil.chown(folder / "password", owner)

        def run(program, *arguments):
            command = [programs / program, "-D", folder / "data", *arguments]
            subprocess.run(command, user=owner, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-U",
            "cemcast",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-N",
            "-E",
            "UTF8",
        )
        options = f"-h 127.0.0.1 -p {port} -F -c unix_socket_directories="
        run("pg_ctl", "start", "-w", "-l", "log", "-o", options)
        try:
            yield sql.make_url(f"postgresql+psycopg://cemcast:{password}@127.0.0.1:{port}/postgres")
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture
def postgres(postgres_server):
    """The address, as text, of a new and empty database."""
    name = f"test_{secrets.token_hex(4)}"
    engine = sql.create_engine(
        postgres_server, isolation_level="AUTOCOMMIT", poolclass=sql.NullPool
    )
    with engine.connect() as connection:
        connection.execute(sql.text(f"CREATE DATABASE {name}"))
    return postgres_server.set(database=name).render_as_string(hide_password=False)
