"""A LIMS as a source: one query, pulled from a little before the last pull."""

import os
import re
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

import pandas as pd
import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, DBAPIError, NoSuchModuleError, SQLAlchemyError
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from cemcast.errors import InputError
from cemcast.records.sources.sheets import Sheet, as_sheet, check_size
from cemcast.settings import Source

ATTEMPTS = 4  # with waits of 1, 2 and 4 seconds
CONNECT_SECONDS = 15
_CANCEL_SECONDS = 5
_BEGINNING = date(1900, 1, 1)
_BATCH = 50_000


class _UnreachableError(Exception):
    """The database didn't answer, or hung up, so another attempt may work."""


class _TooSlowError(Exception):
    """The query was still running at the source's time limit."""


def read_database(source: Source, since: date | None) -> Sheet:
    """Run the source's query. `since` is the day of the last pull, or None for everything.

    The query's `:since` is `lookback_days` before that, which brings late and corrected results.
    No message holds the address or any secret in it.
    """
    place = f'source "{source.name}"'
    url = _address(source, place)
    start = since - timedelta(days=source.lookback_days) if since else _BEGINNING
    retrying = Retrying(
        retry=retry_if_exception_type(_UnreachableError),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(),
        reraise=True,
    )
    try:
        table = retrying(_query_in_time, url, source, start, place)
    except InputError:
        raise
    except _UnreachableError as error:
        cause = f"the database didn't answer in {ATTEMPTS} attempts ({_scrubbed(error, url)})"
        remedy = f"Check that it is running, and the address and password in {source.url_env}"
    except _TooSlowError:
        cause = f"the query had not finished after {source.timeout_seconds:g} seconds"
        remedy = (
            "Ask the database's keeper what holds it up, or raise timeout_seconds under "
            "[[source]] in cemcast.toml"
        )
    except ImportError, NoSuchModuleError:
        cause = f"there is no driver for the kind of address in {source.url_env}"
        remedy = 'Install it. For PostgreSQL: pip install "psycopg[binary]"'
    except (SQLAlchemyError, ValueError, TypeError) as error:
        cause = f"the query failed ({_scrubbed(error, url)})"
        remedy = "Correct the query in cemcast.toml; :since is its only parameter"
    else:
        return as_sheet(table, place)
    # Raised out here, so that the driver's error, which may hold the password, isn't attached.
    raise InputError(f"{place}: {cause}. {remedy}.")


def _address(source: Source, place: str) -> sql.URL:
    example = "such as postgresql+psycopg://user:password@host/lims"
    if not (address := os.environ.get(source.url_env or "", "").strip()):
        raise InputError(
            f"{place}: the environment variable {source.url_env} isn't set. Set it to the "
            f"database's address, {example}."
        )
    try:
        url = sql.make_url(address)
    except ArgumentError, ValueError:
        url = None
    # An @ or a / in the password makes its end pass for the host or the database.
    if url is None or (url.host and "@" in f"{url.host}{url.database}"):
        raise InputError(
            f"{place}: {source.url_env} doesn't hold a database address, {example}. In a "
            "password, write @ as %40 and / as %2F."
        )
    is_file = url.get_backend_name() == "sqlite" and url.database and "uri" not in url.query
    if is_file and not Path(url.database or "").is_file():  # SQLite would create it
        raise InputError(f"{place}: the file in {source.url_env} doesn't exist. Check its path.")
    return url


def _query_in_time(url: sql.URL, source: Source, since: date, place: str) -> pd.DataFrame:
    """Run the query in a thread that can be left behind, since drivers share no time limit."""
    statement = _statement(source.query or "", since)
    connections: list[Any] = []
    with ThreadPool(2) as threads:  # unlike an executor's, they let the program end without them
        table = threads.apply_async(_query, (url, statement, place, connections.append))
        table.wait(source.timeout_seconds)
        if table.ready():
            return table.get()
        threads.apply_async(_cancel, (connections,)).wait(_CANCEL_SECONDS)
    raise _TooSlowError


def _cancel(connections: list[Any]) -> None:
    """Tell the database to stop, under the name that its driver has for that, if it has one."""
    for connection in connections:
        for name in "cancel_safe", "cancel", "interrupt":
            if hasattr(connection, name):
                getattr(connection, name)()
                break


def _statement(query: str, since: date) -> sql.TextClause:
    # SQLAlchemy sees no parameter in front of a cast such as ::date.
    statement = sql.text(re.sub(r"(?<![:\w\\]):since(?=::)", "(:since)", query))
    if "since" in statement.compile().params:
        return statement.bindparams(sql.bindparam("since", since, sql.Date))
    return statement


def _query(
    url: sql.URL, statement: sql.TextClause, place: str, on_connect: Callable[[Any], None]
) -> pd.DataFrame:
    if url.get_driver_name().startswith(("psycopg", "pymysql", "mysqldb")):
        url = url.set(query={"connect_timeout": str(CONNECT_SECONDS), **url.query})
    engine = sql.create_engine(url, poolclass=sql.NullPool, hide_parameters=True)
    rows: list[tuple] = []
    connected = False
    try:
        with engine.connect() as connection:  # never committed, so a query changes nothing
            connected = True
            on_connect(connection.connection.driver_connection)
            result = connection.execution_options(yield_per=_BATCH).execute(statement)
            names = list(result.keys())
            for batch in result.partitions():
                rows += (tuple(map(_as_cell, row)) for row in batch)
                check_size(place, len(rows), len(names))
    except DBAPIError as error:
        if not connected or error.connection_invalidated or "locked" in str(error.orig):
            raise _UnreachableError(error.orig) from None
        raise
    return pd.DataFrame(rows, columns=names, dtype=object)


def _as_cell(value: Any) -> Any:
    """A decimal as a plain number, so that sample 100 in a NUMERIC(9, 3) column isn't "100.000"."""
    if not isinstance(value, Decimal):
        return value
    return int(value) if value.is_finite() and value == int(value) else float(value)


def _scrubbed(error: Exception, url: sql.URL) -> str:
    """The first line of a driver's message, without anything that the address may keep secret."""
    text = str(getattr(error, "orig", None) or error).strip()
    options = [value for values in url.normalized_query.values() for value in values]
    inner = [part for option in options for part in re.findall(r"=\{?([^;}]+)", option)]
    secrets = [secret for secret in (url.password, url.username, *options, *inner) if secret]
    forms = {form(secret) for secret in secrets for form in (str, quote, quote_plus)}
    for form in sorted(forms, key=len, reverse=True):
        text = text.replace(form, "***")
    return text.partition("\n")[0][:300]
