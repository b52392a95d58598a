"""Upgrading the PostgreSQL database of Compose's MLflow server, which runs this before it starts.

python -m cemcast.deployments.servers.mlflow_upgrade postgresql+psycopg://user@host/mlflow
"""

import sys
from datetime import date

import mlflow
from alembic.runtime.migration import MigrationContext
from mlflow.store.db.utils import _upgrade_db
from sqlalchemy import URL, NullPool, create_engine, make_url, text
from sqlalchemy.exc import DBAPIError

from cemcast.errors import InputError
from cemcast.registry.database import schema_revisions


def upgrade_if_due(address: URL) -> str | None:
    """Copy a database with an older schema, upgrade it, and give the copy's name.

    An empty database is left for MLflow to fill, and one from a newer MLflow is refused.
    """
    engine = create_engine(address, poolclass=NullPool)
    with engine.connect() as database:
        revision = MigrationContext.configure(database).get_current_revision()
    if revision in (None, schema_revisions()[0]):
        return None
    if revision not in schema_revisions():
        raise InputError(
            f"The database {address.database} was written by a newer MLflow than this image's "
            f"{mlflow.__version__}. Use the newer image again. The database was not changed."
        )
    backup = f"{address.database}_{date.today():%Y_%m_%d}_{revision}"
    try:
        _copy(address, backup)
        _upgrade_db(engine)
    except DBAPIError as error:
        raise InputError(
            f"The database {address.database} can't be backed up as {backup} and upgraded for "
            f"MLflow {mlflow.__version__}. Put this right, or use the former image: {error.orig}"
        ) from None
    return backup


def _copy(address: URL, name: str) -> None:
    """Have PostgreSQL copy a database, unless an earlier attempt has: Compose restarts a failure.

    The copy is made whole or not at all, and needs no `pg_dump` that matches the server.
    """
    engine = create_engine(
        address.set(database="postgres"), isolation_level="AUTOCOMMIT", poolclass=NullPool
    )
    with engine.connect() as server:
        if name not in server.scalars(text("SELECT datname FROM pg_database")).all():
            server.execute(text(f'CREATE DATABASE "{name}" TEMPLATE "{address.database}"'))


if __name__ == "__main__":
    try:
        if copy := upgrade_if_due(make_url(sys.argv[1])):
            print(f"Upgraded MLflow's database. The database {copy} holds it as it was.")
    except InputError as refusal:
        sys.exit(str(refusal))
