"""The accuracy report, on the card's own survey or on a newer one."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from core.models import Upload
from core.roles import Can
from core.web.access import MemberRequest, allow
from scorecard.charts import accuracy as charts
from scorecard.charts.lines import distribution_chart, likelihood_chart
from scorecard.methods.card import Line
from scorecard.views.frame import card_context, get_card


def _report(compared: charts.Compared, line: Line | None = None) -> dict[str, Any]:
    """`line` adds the pictures that come from the card's own survey."""
    pictures = [
        charts.roc_chart(compared),
        charts.questions_chart(compared),
        charts.calibration_chart(compared),
    ]
    pictures += [likelihood_chart(line), distribution_chart(line)] if line else []
    pictures.append(charts.sample_size_chart(compared))
    return {
        "accuracy": next(iter(compared.values())),
        "compared": list(compared.items()),
        "pictures": [picture for picture in pictures if picture],
        "regions": charts.region_chart(compared),
    }


@allow(Can.SEE_CARDS)
def report(request: MemberRequest, pk: int) -> HttpResponse:
    card = get_card(request, pk)
    definition = card.definition
    context = card_context(request, card, "accuracy") | {"line": definition.lines[0]}
    if definition.accuracy:
        compared = {"This card": definition.accuracy}
        if definition.classic_accuracy:
            compared["Classic recipe"] = definition.classic_accuracy
        context |= _report(compared, definition.lines[0])
    return render(request, "scorecard/accuracy.html", context | {"checks": card.checks.order_by("-pk")})


@allow(Can.SEE_CARDS)
def check_report(request: MemberRequest, pk: int, check_pk: int) -> HttpResponse:
    card = get_card(request, pk)
    check = get_object_or_404(card.checks, pk=check_pk)
    line = card.definition.line(check.line)
    compared = {"On this survey": check.accuracy}
    if card.definition.accuracy and line is card.definition.lines[0]:
        compared["When it was made"] = card.definition.accuracy
    context = card_context(request, card, "accuracy") | _report(compared) | {"check": check, "line": line}
    context["survey"] = Upload.objects.visible_to(request.user).filter(pk=check.options["upload"]).first()
    return render(request, "scorecard/accuracy.html", context)
