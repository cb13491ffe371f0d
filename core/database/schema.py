"""Migrate a database, the service's own or a backup's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from core.backups.archive import FROM_THE_FUTURE
from core.errors import InputError

SCHEMA_LOCK = 0x6669656C64


@contextmanager
def schema_lock() -> Iterator[None]:
    """Let one process at a time change the schema, on whatever machine it runs."""
    if connection.vendor == "sqlite":
        with FileLock(settings.FIELDSCORE_DATA / "schema.lock"):
            yield
        return
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise InputError(f"Cannot reach the database in DATABASE_URL: {error}") from None
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [SCHEMA_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [SCHEMA_LOCK])


def migrate(
    database: BaseDatabaseWrapper, name: str, before_upgrade: Callable[[], None] | None = None
) -> None:
    """Create or upgrade the tables. Refuse a database that a newer release wrote."""
    executor = MigrationExecutor(database)
    loader = executor.loader
    if set(loader.applied_migrations) - set(loader.disk_migrations):
        raise InputError(FROM_THE_FUTURE.format(name))
    targets = loader.graph.leaf_nodes()
    if executor.migration_plan(targets):
        if loader.applied_migrations and before_upgrade:
            before_upgrade()
        executor.migrate(targets)
