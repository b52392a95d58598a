import socket
import sqlite3
import threading
import traceback
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
import sqlalchemy as sql
from processes import eventually

from cemcast.errors import InputError
from cemcast.records.sources import database
from cemcast.records.sources.database import read_database
from cemcast.settings import Settings, Source
from cemcast.workspace.kept.archive import Delivery
from cemcast.workspace.kept.ledger_file import Basis, SavedLedger
from cemcast.workspace.ledger.notes import Arrival, Ledger
from cemcast.workspace.ledger.opened import OpenLedger
from cemcast.workspace.pulling.intake import Intake
from cemcast.workspace.pulling.owners import Owners
from cemcast.workspace.store import Store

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
    owners, first = Owners(settings, Path(), [(source, 1)]), Arrival(1, 1, date.today())
    intake = Intake(OpenLedger(Ledger(), settings), owners)
    intake.enter([Delivery(first, "lab", "query:", "", False, [read_database(source, since)])])
    assert not intake.refused
    return Store(SavedLedger(intake.ledger.closed(), Basis()), settings, first.day)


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


def test_since_is_bound_in_front_of_a_cast(postgres, monkeypatch):
    monkeypatch.setenv("LIMS", postgres)
    query = "SELECT :since::date AS date, 58.3 AS r28 WHERE :since::timestamp <= :since"
    assert str(pull(query, date(2024, 3, 11)).records["sampled_at"][0].date()) == "2024-01-31"


@pytest.mark.parametrize(("timezone", "day"), [("Europe/Istanbul", 2), ("America/Lima", 1)])
def test_a_timestamp_with_an_offset_falls_on_the_plants_day(postgres, monkeypatch, timezone, day):
    monkeypatch.setenv("LIMS", postgres)
    query = """SELECT taken::timestamptz AS sampled_at, 58.3 + random() AS r28
        FROM (VALUES ('2024-03-01 23:30:00+00'), ('2024-03-02 02:30:00+00')) AS times (taken)"""
    assert pull(query, timezone=timezone).records["sampled_at"].dt.day.tolist() == [day, day]


def test_a_numeric_sample_number_reads_as_it_was_typed(postgres, monkeypatch):
    monkeypatch.setenv("LIMS", postgres)
    query = """SELECT DATE '2024-03-04' AS date, n::numeric(30, 3) AS sample_id, 58.300 AS r28
        FROM (VALUES (100), (100.5), (20240304000000000001)) AS numbers (n)"""
    records = pull(query).records
    assert set(records["sample_id"]) == {"100", "100.5", "20240304000000000001"}
    assert set(records["strength_28d"]) == {58.3}


def test_a_query_that_waits_for_a_lock_is_given_up_and_stopped_on_the_server(postgres, monkeypatch):
    monkeypatch.setenv("LIMS", postgres)
    run(postgres, "CREATE TABLE results (sampled DATE, test TEXT)")
    with sql.create_engine(postgres, poolclass=sql.NullPool).begin() as other:
        other.execute(sql.text("LOCK TABLE results"))
        with pytest.raises(InputError, match=r"not finished after 1 seconds.*timeout_seconds"):
            pull(timeout_seconds=1)
        waiting = sql.text("SELECT count(*) FROM pg_locks WHERE NOT granted")
        eventually(lambda: other.execute(waiting).scalar() == 0)


def test_an_endless_query_is_given_up_and_leaves_no_thread(tmp_path, monkeypatch):
    (tmp_path / "lims.db").touch()
    monkeypatch.setenv("LIMS", f"sqlite:///{tmp_path / 'lims.db'}")
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    before = set(threading.enumerate())
    with pytest.raises(InputError, match="not finished"):
        pull(endless, timeout_seconds=0.5)
    eventually(lambda: set(threading.enumerate()) <= before)


def test_a_server_that_never_speaks_is_given_up_too(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("LIMS", f"postgresql+psycopg://127.0.0.1:{silent.getsockname()[1]}/x")
        with pytest.raises(InputError, match="not finished"):
            pull(timeout_seconds=0.2)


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
