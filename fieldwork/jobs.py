from typing import Any

from core.database import overwrite_deleted
from core.jobs import job_kind
from core.models import Job
from core.progress import Progress
from fieldwork.erasure.copies import JOB
from fieldwork.imports.actions import file_of, import_rows
from fieldwork.models import Import, Programme


@job_kind("import_file", "Import a file", queue="long")
def import_file(job: Job, progress: Progress) -> dict[str, Any]:
    from fieldwork.imports.opening import open_file

    record = Import.objects.get(pk=job.options["import"])
    if not record.finished_at:
        progress(0, "Reading the file")
        import_rows(record, open_file(record, file_of(record), record.options).rows(), progress)
    return {"url": record.get_absolute_url(), "import": record.pk, **record.result["counts"]}


@job_kind(JOB, "Erase households from stored files", can_be_cancelled=False)
def erase_from_uploads(job: Job, progress: Progress) -> dict[str, Any]:
    from fieldwork.erasure.uploads import erase_rows

    changed = erase_rows(Programme.objects.get(pk=job.options["programme"]), progress)
    overwrite_deleted()
    return {"files": changed}
