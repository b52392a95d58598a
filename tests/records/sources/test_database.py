import socket
import sqlite3
import traceback
from contextlib import closing
from datetime import date

import pytest
import sqlalchemy as sql

from cemcast.errors import InputError
from cemcast.records.samples.export import clean
from cemcast.records.sources import database
from cemcast.records.sources.database import read_database
from cemcast.settings import Settings, Source

LONG = "SELECT * FROM results WHERE sampled >= :since AND test NOT LIKE 'x%'"
WIDE = """SELECT sampled, sample_no, MAX(CASE WHEN test = 'Blaine' THEN result END) AS blaine,
    MAX(CASE WHEN test = 'R28' THEN result END) AS r28
    FROM results WHERE sampled >= :since GROUP BY sampled, sample_no"""


def run(url, *statements):
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        for statement in statements:
            connection.execute(sql.text(statement))


def pull(query=LONG, since=None, timezone=None, **options):
    source = Source(url_env="LIMS", query=query, lookback_days=40, **options)
    settings = Settings(schedule={"timezone": timezone})
    return clean(source.name, [read_database(source, since)], source, settings)


@pytest.fixture(params=["postgres", "sqlite"])
def lims(request, tmp_path, monkeypatch):
    is_file = request.param == "sqlite"
    url = f"sqlite:///{tmp_path / 'lims.db'}" if is_file else request.getfixturevalue("postgres")
    run(
        url,
        "CREATE TABLE results (sampled TIMESTAMP, sample_no TEXT, test TEXT, result NUMERIC)",
        """INSERT INTO results VALUES ('2024-01-10 08:00:00', '001', 'Blaine', 412),
        ('2024-01-10 08:00:00', '001', 'R28', 58.3),
        ('2024-03-01 23:30:00', '002', 'Blaine', 398)""",
    )
    monkeypatch.setenv("LIMS", url)
    return url


def test_a_row_per_result_and_a_row_per_sample_give_the_same_records(lims):
    records = pull(LONG).records
    assert records.equals(pull(WIDE).records)
    assert records.iloc[0, 1:].tolist() == ["001", "cement", 412, 58.3]
    assert records["sampled_at"].dt.date.tolist() == [date(2024, 1, 10), date(2024, 3, 1)]


@pytest.mark.parametrize("query", [LONG, WIDE], ids=["long", "wide"])
def test_a_later_pull_looks_back_for_late_results_and_may_find_none(lims, query):
    run(lims, "INSERT INTO results VALUES ('2024-03-01 23:30:00', '002', 'R28', 57.1)")
    assert pull(query, date(2024, 4, 10)).records["strength_28d"].tolist() == [57.1]
    assert pull(query, date(2024, 4, 11)).records.empty


def test_a_wrong_query_is_named_and_changes_nothing(lims):
    with pytest.raises(InputError, match=r"query failed.*nowhere"):
        pull("SELECT * FROM nowhere")
    with pytest.raises(InputError, match="query failed"):
        pull("DELETE FROM results")
    assert len(pull().records) == 2


def test_a_dropped_connection_is_tried_again(postgres, monkeypatch):
    run(postgres, "CREATE SEQUENCE attempts")
    monkeypatch.setenv("LIMS", postgres)
    query = """SELECT DATE '2024-03-04' AS date, 58.3 AS r28 WHERE CASE WHEN nextval('attempts') = 1
        THEN pg_terminate_backend(pg_backend_pid()) ELSE true END"""
    assert pull(query).records["strength_28d"].tolist() == [58.3]


def test_a_locked_file_is_reported_as_not_answering(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "ATTEMPTS", 1)
    monkeypatch.setenv("LIMS", f"sqlite:///{tmp_path / 'lims.db'}?timeout=0.1")
    with closing(sqlite3.connect(tmp_path / "lims.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match=r"didn't answer.*locked"):
            pull()


def test_no_failure_shows_the_password(postgres_server, monkeypatch):
    monkeypatch.setattr(database, "ATTEMPTS", 1)
    with socket.socket() as closed:  # bound but not listening, so it refuses
        closed.bind(("127.0.0.1", 0))
        server, down = postgres_server.port, closed.getsockname()[1]
        for address in [
            f"postgresql+psycopg://cemcast:hunter2@127.0.0.1:{server}/postgres",
            f"postgresql+psycopg://cemcast:hunter2@127.0.0.1:{down}/postgres",
            f"postgresql+psycopg://cemcast:a@hunter2@127.0.0.1:{down}/postgres",
            f"postgresql+psycopg://127.0.0.1:{down}/postgres?sslmode=hunter2",
            f"nothing://cemcast:hunter2@127.0.0.1:{down}/postgres",
            "password=hunter2",
        ]:
            monkeypatch.setenv("LIMS", address)
            with pytest.raises(InputError, match="LIMS") as refusal:
                pull()
            assert refusal.value.__context__ is None
            assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


def test_a_missing_variable_or_file_is_named_and_no_file_is_made(tmp_path, monkeypatch):
    monkeypatch.delenv("LIMS", raising=False)
    with pytest.raises(InputError, match="LIMS isn't set"):
        pull()
    monkeypatch.setenv("LIMS", f"sqlite:///{tmp_path / 'typo.db'}")
    with pytest.raises(InputError, match="doesn't exist"):
        pull()
    assert not list(tmp_path.iterdir())
