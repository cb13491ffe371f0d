"""The list of analyses, and each one's result."""

import uuid

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from core.jobs.sweeping import lacks_worker
from core.models import Job, Upload
from core.roles import Can
from core.web.access import MemberRequest, allow
from core.web.forms import errors_as_messages
from core.wording import option_text
from evaluation.analyses import actions, downloads
from evaluation.analyses.command_line import command_line
from evaluation.analyses.starting_views import configure_url
from evaluation.kinds import all_kinds
from evaluation.models import Analysis


def _find(request: MemberRequest, pk: int) -> Analysis:
    return get_object_or_404(Analysis.objects.visible_to(request.user).with_progress(), pk=pk)


@allow(Can.EVALUATE)
def analyses(request: MemberRequest) -> HttpResponse:
    visible = Analysis.objects.visible_to(request.user).with_progress().defer("result_json").order_by("-pk")
    if batch := request.GET.get("batch"):
        try:
            visible = visible.filter(batch=uuid.UUID(batch)).order_by("pk")
        except ValueError:
            raise Http404 from None
    page = Paginator(visible, 50).get_page(request.GET.get("page"))
    return render(
        request, "evaluation/analyses/list.html", {"page": page, "kinds": all_kinds(), "batch": batch}
    )


@allow(Can.EVALUATE)
def analysis(request: MemberRequest, pk: int) -> HttpResponse:
    found = _find(request, pk)
    uploads = found.uploads()
    usable = Upload.objects.visible_to(request.user).filter(pk__in=[table.pk for table in uploads.values()])
    fields = dict(found.definition.options().fields.items())
    files = {role: downloads.SNAPSHOT if found.of_study else table.name for role, table in uploads.items()}
    context = {
        "command": command_line(found.kind, found.options | found.reading, files),
        "analysis": found,
        "report": found.report if found.finished_at else None,
        "uploads": uploads.values(),
        "options": [
            (fields[name].label, option_text(found.options[name])) for name in fields if name in found.options
        ],
        "change_url": configure_url(found.kind, uploads, like=pk) if usable.count() == len(uploads) else "",
        "has_draws": Analysis.objects.filter(pk=pk, draws__isnull=False).exists(),
        "no_worker": found.state == Job.State.QUEUED and lacks_worker(found.jobs[0]),
    }
    return render(
        request, f"evaluation/analyses/{'result' if found.finished_at else 'pending'}.html", context
    )


@allow(Can.EVALUATE)
def download(request: MemberRequest, pk: int, name: str) -> HttpResponse:
    return downloads.download(_find(request, pk), name)


@allow(Can.EVALUATE)
@require_POST
def rerun(request: MemberRequest, pk: int) -> HttpResponse:
    return redirect(actions.rerun_analysis(request.user, _find(request, pk)))


@allow(Can.EVALUATE)
@require_POST
def cancel(request: MemberRequest, pk: int) -> HttpResponse:
    found = _find(request, pk)
    actions.cancel_analysis(request.user, found)
    return redirect(found)


@allow(Can.EVALUATE)
@require_POST
def delete(request: MemberRequest, pk: int) -> HttpResponse:
    found = _find(request, pk)
    with errors_as_messages(request):
        actions.delete_analysis(request.user, found)
        messages.success(request, "The analysis is deleted.")
        return redirect("evaluation:analyses")
    return redirect(found)
