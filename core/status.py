"""What an admin needs to know about the running service."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from core.backups import daily
from core.jobs.sweeping import living_workers
from core.models import Backup, Job, Queue
from core.version import VERSION

BACKUP_IS_LATE_AFTER = timedelta(hours=36)


@dataclass(frozen=True)
class QueueStatus:
    name: str
    workers: int
    waiting: int


@dataclass(frozen=True)
class Status:
    version: str
    queues: list[QueueStatus]
    last_backup: datetime | None
    last_backup_bytes: int | None
    backup_is_late: bool
    backup_error: str  # why the newest daily backup failed, if it did


def service_status() -> Status:
    waiting = Job.objects.filter(state=Job.State.QUEUED)
    queues = [
        QueueStatus(name, living_workers(name), waiting.filter(queue=name).count()) for name in Queue.values
    ]
    backup = Backup.objects.order_by("taken_at").last()
    error = Job.objects.filter(kind=daily.JOB).order_by("pk").values_list("error", flat=True).last() or ""
    if backup is None:
        return Status(VERSION, queues, None, None, True, error)
    is_late = timezone.now() - backup.taken_at > BACKUP_IS_LATE_AFTER
    return Status(VERSION, queues, backup.taken_at, backup.size, is_late, error)
