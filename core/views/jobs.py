"""A job's progress bar, and the list of jobs."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from core.jobs import cancel_job
from core.jobs.kinds import find_kind
from core.jobs.sweeping import lacks_worker
from core.models import Job
from core.roles import Can
from core.web.access import MemberRequest, allow
from core.web.forms import errors_as_messages


@allow(Can.SIGN_IN)
def jobs(request: MemberRequest) -> HttpResponse:
    visible = Job.objects.visible_to(request.user).select_related("started_by").order_by("-pk")
    page = Paginator(visible.defer("options", "result"), 50).get_page(request.GET.get("page"))
    return render(request, "core/jobs.html", {"page": page})


@allow(Can.SIGN_IN)
def job(request: MemberRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Job.objects.visible_to(request.user), pk=pk)
    if found.state == Job.State.DONE and "url" in found.result:
        return redirect(found.result["url"])
    can_cancel = found.is_open and find_kind(found.kind).can_be_cancelled
    context = {"job": found, "no_worker": lacks_worker(found), "can_cancel": can_cancel}
    return render(request, "core/job.html", context)


@allow(Can.SIGN_IN)
@require_POST
def cancel(request: MemberRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Job.objects.visible_to(request.user), pk=pk)
    with errors_as_messages(request):
        cancel_job(request.user, found)
    return redirect(found)
