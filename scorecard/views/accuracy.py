"""The accuracy report, and checking a card against a newer survey."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.access import MemberRequest, allow
from core.forms import OptionsForm, errors_on
from core.models import Upload
from core.roles import Can
from core.uploads import save_upload
from core.wording import rows_in
from scorecard.building.options import SurveyColumnsOptions
from scorecard.charts import accuracy as charts
from scorecard.charts.lines import distribution_chart, likelihood_chart
from scorecard.checking import start_check
from scorecard.forms import SurveyFileForm
from scorecard.methods.card import Line
from scorecard.models import Card
from scorecard.views.cards import card_context, get_card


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


@allow(Can.BUILD_CARDS)
def check_upload(request: MemberRequest, pk: int) -> HttpResponse:
    card = get_card(request, pk)
    form = SurveyFileForm(request.POST, request.FILES) if request.method == "POST" else SurveyFileForm()
    if form.is_valid():
        with errors_on(form):
            survey = save_upload(request.user, form.cleaned_data["file"])
            return redirect("scorecard:check_columns", card.pk, survey.pk)
    return render(
        request, "scorecard/check_upload.html", card_context(request, card, "check") | {"form": form}
    )


def _known_columns(card: Card, survey: Upload) -> dict[str, Any]:
    if earlier := card.checks.filter(checksum=survey.sha256).last():
        return earlier.options["columns"] | {"line": dict(earlier.options["columns"]["line"])}
    # Prices change between surveys, so the old values of the lines are never offered.
    built_with = card.definition.provenance.options
    columns = {
        name: built_with.get(name) for name in ("welfare", "poor", "weight", "size", "cluster", "region")
    }
    return columns | {"line": "" if columns["poor"] else f"{card.definition.lines[0].name}="}


@allow(Can.BUILD_CARDS)
def check_columns(request: MemberRequest, pk: int, upload_pk: int) -> HttpResponse:
    from scorecard.methods.table_scoring import question_columns, question_names

    card = get_card(request, pk)
    survey = get_object_or_404(Upload.objects.visible_to(request.user), pk=upload_pk)
    frame = survey.table(expect=question_names(card.definition), glance=True)
    columns = {name: frame.attrs["labels"].get(name, "") for name in frame.columns}
    form = OptionsForm(
        SurveyColumnsOptions, columns, request.POST or None, initial=_known_columns(card, survey)
    )
    form.fields["line"].help_text = "A name, then a number in welfare's units or a column."
    if form.is_valid():
        return redirect(start_check(request.user, card, survey, form.options, "recalibrate" in request.POST))
    found = question_columns(card.definition, list(columns))
    absent = [question for question, own in zip(card.definition.questions, found, strict=True) if not own]
    context = {"form": form, "survey": survey, "rows": rows_in(frame), "absent": absent}
    context["notes"] = frame.attrs["notes"]
    return render(request, "scorecard/check_columns.html", card_context(request, card, "check") | context)
