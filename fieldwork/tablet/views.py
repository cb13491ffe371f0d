"""The managers' pages for tablets."""

from typing import Any

import segno
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from core import limits
from core.roles import Can
from core.text import fold
from core.web.access import MemberRequest, allow
from core.web.forms import errors_on
from fieldwork.models import Programme
from fieldwork.tablet import actions
from fieldwork.tablet.devices import device_tokens, devices_of
from fieldwork.tablet.forms import InvitationForm, OutboxForm
from fieldwork.tablet.outbox_file import hand_in, parse_outbox

DEVICES_A_PAGE = 50


def _reach() -> dict[str, Any]:
    """Whether devices can get to this service, and work offline once they have."""
    url = settings.FIELDSCORE_URL
    return {
        "service_url": url,
        "app_address": actions.app_address(),
        "loopback": actions.is_loopback(url),
        "https": url.startswith("https://"),
    }


@allow(Can.SUPERVISE)
def tablets(request: MemberRequest) -> HttpResponse:
    form = InvitationForm(request.user, request.POST or None)
    if form.is_valid():
        return _invitation(request, form)
    wanted = fold(request.GET.get("q", ""))
    devices = devices_of(request.user)
    found = [device for device in devices if wanted in fold(" ".join([device.name, *device.agents]))]
    page = Paginator(found, DEVICES_A_PAGE).get_page(request.GET.get("page"))
    context = {"form": form, "page": page, "device_count": len(devices), **_reach()}
    return render(request, "fieldwork/tablet/tablets.html", context)


def _invitation(request: MemberRequest, form: InvitationForm) -> HttpResponse:
    invitation = actions.INVITATIONS[form.cleaned_data["app"]](request.user, form.cleaned_data["agent"])
    qr_code = invitation.qr_text and segno.make(invitation.qr_text).svg_data_uri(scale=7, light="white")
    context = {"address": invitation.address, "qr_code": qr_code, "hours": limits.SET_UP_LINK_HOURS}
    return render(request, "fieldwork/tablet/invitation.html", context | form.cleaned_data | _reach())


@allow(Can.SUPERVISE)
@require_POST
def cut_off(request: MemberRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(device_tokens(request.user), pk=pk)
    actions.cut_off(request.user, token)
    messages.success(request, f"{token.label} is cut off. It can no longer send or fetch anything.")
    return redirect("tablet:tablets")


@allow(Can.SUPERVISE)
def outbox(request: MemberRequest) -> HttpResponse:
    form = OutboxForm(request.POST, request.FILES) if request.method == "POST" else OutboxForm()
    result = None
    if form.is_valid():
        with errors_on(form):
            result = hand_in(request.user, parse_outbox(form.cleaned_data["file"]))
    context = {"form": form, "result": result, "programmes": Programme.objects.visible_to(request.user)}
    return render(request, "fieldwork/tablet/outbox.html", context)
