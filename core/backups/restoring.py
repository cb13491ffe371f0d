"""Restore a backup of this release or an earlier one."""

from dataclasses import dataclass
from pathlib import Path

from django.contrib.sessions.models import Session
from django.db import DataError, IntegrityError, connection

from core import audit, registry
from core.backups import archive, portable
from core.backups.taking import path_in_backups, write_backup
from core.database.schema import migrate, schema_lock
from core.errors import InputError
from core.models import Organisation, Token, User, Worker
from core.scratch import scratch_folder


@dataclass(frozen=True)
class Restored:
    taken_at: str
    organisations: list[str]
    replaced_data: Path | None


def _adapt(alias: str) -> None:
    """Make the backup's rows fit for today, before they replace anything."""
    Session.objects.using(alias).all().delete()
    Worker.objects.using(alias).all().delete()
    # A tablet that was cut off after the backup stays cut off.
    for digest, revoked_at in Token.objects.exclude(revoked_at=None).values_list("digest", "revoked_at"):
        Token.objects.using(alias).filter(digest=digest, revoked_at=None).update(revoked_at=revoked_at)
    # So does someone who was switched off.
    for pk, username in User.objects.filter(is_active=False).values_list("pk", "username"):
        User.objects.using(alias).filter(pk=pk, username=username).update(is_active=False)
    for adapt in registry.before_restore:
        adapt(alias)


def restore_backup(backup: Path, replace: bool) -> Restored:
    with schema_lock(), scratch_folder() as scratch:
        file, taken_at = archive.unpack(backup, scratch)
        with portable.django_on(file) as copy:
            migrate(copy, backup.name)
            _adapt(copy.alias)
        replaced_data = None
        if Organisation.objects.exists():
            if not replace:
                raise InputError(
                    "This service already holds data. To overwrite it, add --replace; it is backed up first."
                )
            write_backup(replaced_data := path_in_backups("before-restore"))
        try:
            (portable.copy_sqlite_in if connection.vendor == "sqlite" else portable.copy_postgresql_in)(file)
        except (DataError, IntegrityError) as error:
            raise InputError(
                f"The database refused a row of {backup.name}; nothing was changed. {error}"
            ) from None
    for finish in registry.after_restore:
        finish()
    organisations = list(Organisation.objects.order_by("name"))
    for organisation in organisations:
        audit.record(None, "restore_backup", organisation, taken_at=taken_at)
    return Restored(taken_at, [organisation.name for organisation in organisations], replaced_data)
