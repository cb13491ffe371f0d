"""Create or upgrade the service's own database, before anything uses it."""

from django.db import connection

from core.backups.taking import path_in_backups, write_backup
from core.database.schema import migrate, schema_lock


def _back_up_sqlite() -> None:
    if connection.vendor == "sqlite":
        write_backup(path_in_backups("before-upgrade"))


def prepare_database() -> None:
    with schema_lock():
        migrate(connection, "this database", before_upgrade=_back_up_sqlite)
