"""Take a backup while the service runs."""

import sqlite3
import time
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, connection
from django.utils import timezone

from core.backups import archive, portable
from core.database.schema import migrate
from core.errors import InputError
from core.models import Backup
from core.scratch import scratch_folder

ABANDONED_AFTER_SECONDS = 24 * 3600


def remove_leftovers() -> None:
    """A backup that was killed leaves part of its file, which would fill the disk and outlive erasures."""
    long_ago = time.time() - ABANDONED_AFTER_SECONDS
    for file in settings.FIELDSCORE_BACKUPS.glob(".*.partial"):
        if file.stat().st_mtime < long_ago:
            file.unlink()


def write_backup(out: Path) -> None:
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"Cannot write {out}. Name a file in a folder that exists.")
    if connection.vendor == "sqlite" and out.resolve() == Path(connection.settings_dict["NAME"]).resolve():
        raise InputError(f"{out} is the database itself. Name another file.")
    try:
        _copy_and_pack(out)
    except (OSError, OperationalError, sqlite3.OperationalError) as error:
        raise InputError(
            f"The backup could not be written ({getattr(error, 'strerror', None) or error}). "
            f"It needs room in {settings.FIELDSCORE_DATA} and in {out.parent}."
        ) from None


def _copy_and_pack(out: Path) -> None:
    with scratch_folder() as scratch:
        file = scratch / archive.DATABASE
        if connection.vendor == "sqlite":
            portable.copy_sqlite_out(file)
        else:
            with portable.django_on(file) as empty:
                migrate(empty, file.name)
            portable.copy_postgresql_out(file)
        archive.pack(file, out)


def take_backup(out: Path) -> Backup:
    write_backup(out)
    return Backup.objects.create(file_name=out.name, size=out.stat().st_size)


def path_in_backups(occasion: str) -> Path:
    settings.FIELDSCORE_BACKUPS.mkdir(mode=0o700, parents=True, exist_ok=True)
    return settings.FIELDSCORE_BACKUPS / f"{occasion}-{timezone.now():%Y-%m-%d-%H%M%S}.zip"
