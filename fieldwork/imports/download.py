"""An import's rejected rows as a download."""

from django.http import HttpResponse

from core import audit
from core.errors import InputError
from core.models import User
from core.web.downloads import CSV, saved_as
from fieldwork.models import Import


def rejected_reply(user: User, record: Import) -> HttpResponse:
    if not record.rejected_file:
        raise InputError("No rejected rows are kept for this import. Importing the file again lists any.")
    audit.record(user, "export_rejected_rows", record.programme, file=record.pk)
    return HttpResponse(
        bytes(record.rejected_file), content_type=CSV, headers=saved_as(f"rejected-{record.pk}.csv")
    )
