"""A page's large export, made by a job. Its file waits a short while, for only the person who asked."""

import datetime
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import orjson
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from core import audit, limits
from core.actions.uploads import PIECE_BYTES
from core.errors import InputError
from core.jobs import start_job
from core.models import Job, User
from core.progress import Progress
from core.roles import Can
from fieldwork.exports.tables import TableName, open_table
from fieldwork.models import ChangeCounter, ExportPiece, Programme
from fieldwork.recording.stamps import take_turn

if TYPE_CHECKING:
    import pandas as pd

JOB = "export_table"
ERASED_MEANWHILE = "A household was erased while the file was being made. Ask for it again."
ACCESS_CHANGED = "Your role or sites have changed since you asked for this file. Ask for it again."
NOT_KEPT = (
    f"This file is no longer kept: it goes after {limits.EXPORT_FILE_MINUTES} minutes, "
    "or when a household is erased. Ask for it again."
)


def takes_long(file_type: str, rows: int) -> bool:
    """CSV streams, and a file over the limit is refused at once."""
    at_once = {"xlsx": limits.EXCEL_ROWS_AT_ONCE, "dta": limits.STATA_ROWS_AT_ONCE}
    return file_type in at_once and at_once[file_type] < rows <= limits.TYPED_DOWNLOAD_ROWS


def start_export(
    user: User, programme: Programme, table: TableName, options: dict[str, Any], back_url: str
) -> Job:
    """A second click finds the first one's job."""
    asked = orjson.loads(orjson.dumps({"programme": programme.pk, "table": table, **options}))
    under_way = Job.objects.filter(kind=JOB, started_by=user, state__in=Job.OPEN, options=asked)
    return under_way.first() or start_job(user, JOB, asked, back_url=back_url)


def make_file(job: Job, progress: Progress) -> dict[str, Any]:
    from core.tables import table_bytes

    user, options = job.user, job.options
    _check_role(user, options)
    programme = Programme.objects.get(pk=options["programme"])
    counter = ChangeCounter.objects.filter(pk=programme.pk)
    epoch = counter.get().epoch
    stem, table = open_table(user, programme, options["table"], options)
    content = table_bytes(_reporting(table.blocks(), len(table), progress), f"{stem}.{options['type']}")
    progress(1, "Saving the file")
    with transaction.atomic():
        take_turn(programme.pk)
        if counter.get().epoch != epoch:
            raise InputError(ERASED_MEANWHILE)
        ExportPiece.objects.filter(job=job).delete()
        now = timezone.now()
        for start in range(0, len(content), PIECE_BYTES):
            piece = content[start : start + PIECE_BYTES]
            ExportPiece.objects.create(programme=programme, job=job, content=piece, created_at=now)
    return {
        "url": reverse("fieldwork:export_file", args=[programme.slug, job.pk]),
        "stem": stem,
        "rows": len(table),
        "sites": _sites_of(user),
    }


def _reporting(blocks: Iterator["pd.DataFrame"], rows: int, progress: Progress) -> Iterator["pd.DataFrame"]:
    done = 0
    for block in blocks:
        progress(done / max(rows, 1), f"Row {done + 1:,} of {rows:,}")
        yield block
        done += len(block)


def _check_role(user: User, options: dict[str, Any]) -> None:
    if not user.can(Can.SEE_PERSONAL if options["personal"] else Can.SEE_RATES):
        raise InputError(ACCESS_CHANGED)


def _sites_of(user: User) -> list[int] | None:
    return None if user.site_ids is None else sorted(user.site_ids)


def pieces_for(user: User, job: Job) -> QuerySet[ExportPiece]:
    """Raises if the user may no longer have the file of their finished job."""
    _check_role(user, job.options)
    sites = job.result["sites"]
    if user.site_ids is not None and (sites is None or not user.site_ids.issuperset(sites)):
        raise InputError(ACCESS_CHANGED)
    pieces = ExportPiece.objects.filter(job=job, created_at__gte=_oldest_kept())
    if not pieces.exists():
        raise InputError(NOT_KEPT)
    return pieces


def take_file(user: User, programme: Programme, job: Job) -> bytes:
    # One query, so that an erasure takes all of the pieces or none.
    content = b"".join(pieces_for(user, job).order_by("pk").values_list("content", flat=True))
    if not content:
        raise InputError(NOT_KEPT)
    audit.record(user, "download_export", programme, job=job.pk, personal=job.options["personal"])
    return content


def _oldest_kept() -> datetime.datetime:
    return timezone.now() - datetime.timedelta(minutes=limits.EXPORT_FILE_MINUTES)


def drop_old_exports() -> None:
    old = ExportPiece.objects.filter(created_at__lt=_oldest_kept())
    if old.exists():  # A delete would wait for SQLite's write lock even with nothing to do.
        old.delete()
