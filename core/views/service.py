"""Whether the service is well, and who did what."""

from django.conf import settings
from django.core.paginator import Paginator
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from core.models import AuditEntry, Organisation
from core.roles import Can
from core.status import service_status
from core.web.access import MemberRequest, allow, public


@public
def healthz(request: HttpRequest) -> HttpResponse:
    Organisation.objects.exists()  # A failure here becomes 503.
    return JsonResponse({"status": "ok"})


@allow(Can.ADMINISTER)
def status(request: MemberRequest) -> HttpResponse:
    context = {
        "status": service_status(),
        "database": connection.display_name,
        "url": settings.FIELDSCORE_URL,
        "backups_kept": settings.FIELDSCORE_BACKUPS_KEPT,
    }
    return render(request, "core/status.html", context)


@allow(Can.ADMINISTER)
def audit_log(request: MemberRequest) -> HttpResponse:
    entries = AuditEntry.objects.visible_to(request.user)
    actions = entries.order_by("action").values_list("action", flat=True).distinct()
    if chosen := request.GET.get("action"):
        entries = entries.filter(action=chosen)
    page = Paginator(entries.select_related("actor").order_by("-pk"), 100).get_page(request.GET.get("page"))
    choices = [(action, str(AuditEntry(action=action))) for action in actions]
    return render(request, "core/audit_log.html", {"page": page, "actions": choices, "chosen": chosen})
