"""The way to a first study, of which a manager must take some steps."""

from typing import Any

from django.template.loader import render_to_string

from core.models import User
from core.roles import Can, Role
from core.web.access import MemberRequest
from core.wording import listed
from evaluation.models import Study
from fieldwork.models import Programme
from scorecard.models import Card

NEWEST = 6


def whom_to_ask(request: MemberRequest) -> str:
    """Nobody, for those who run programmes themselves."""
    if request.user.can(Can.RUN_PROGRAMMES):
        return ""
    members = User.objects.visible_to(request.user).filter(is_active=True, limited_to_sites=False)
    for role in (Role.MANAGER, Role.ADMIN):
        if names := list(members.filter(role=role).order_by("pk").values_list("name", flat=True)):
            return f"your {role}{'s' if len(names) > 1 else ''} ({listed(names, 4)})"
    return "a manager"


def studies_panel(request: MemberRequest, **_: Any) -> str:
    """For the home page. An admin may never want a study, so sees it only once there is one."""
    user = request.user
    if not user.can(Can.EVALUATE):
        return ""
    programmes = Programme.objects.visible_to(user).filter(studies=None).order_by("-pk")[:NEWEST]
    studies = Study.objects.visible_to(user).select_related("programme").defer("site_paths")
    context: dict[str, Any] = {"programmes": programmes, "studies": studies.order_by("-pk")[:NEWEST]}
    if not (programmes or context["studies"]):
        card, ask = Card.objects.visible_to(user).only("pk").order_by("-pk").first(), whom_to_ask(request)
        if not (card and ask):
            return ""
        context |= {"card": card, "ask": ask}
    elif user.can(Can.ADMINISTER) and not context["studies"]:
        return ""
    return render_to_string("evaluation/studies/home.html", context, request)
