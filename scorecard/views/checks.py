"""Starting a check of a card against a newer survey."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.actions.uploads import save_upload
from core.errors import InputError, without_flags
from core.models import Upload
from core.roles import Can
from core.web.access import MemberRequest, allow
from core.web.forms import OptionsForm, errors_on
from core.wording import rows_in
from scorecard.building.options import CheckOptions
from scorecard.checking import columns_url, start_check
from scorecard.forms.files import SurveyFileForm
from scorecard.models import Card
from scorecard.views.frame import card_context, get_card


@allow(Can.BUILD_CARDS)
def check_upload(request: MemberRequest, pk: int) -> HttpResponse:
    card = get_card(request, pk)
    form = SurveyFileForm(request.POST, request.FILES) if request.method == "POST" else SurveyFileForm()
    if form.is_valid():
        with errors_on(form):
            survey = save_upload(request.user, form.cleaned_data["file"])
            return redirect(columns_url(card, survey, form.cleaned_data["sheet"]))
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
    known = _known_columns(card, survey)
    known["sheet"] = (request.POST or request.GET).get("sheet", known.get("sheet"))
    try:
        frame = survey.table(expect=question_names(card.definition), sheet=known["sheet"], glance=True)
    except InputError as error:
        messages.error(request, without_flags(error))
        return redirect("scorecard:check_upload", card.pk)
    columns = {name: frame.attrs["labels"].get(name, "") for name in frame.columns}
    form = OptionsForm(CheckOptions, columns, request.POST or None, initial=known)
    form.fields["line"].help_text = "A name, then a number in welfare's units or a column."
    if form.is_valid():
        return redirect(start_check(request.user, card, survey, form.options, "recalibrate" in request.POST))
    found = question_columns(card.definition, list(columns), columns)
    absent = [question for question, own in zip(card.definition.questions, found, strict=True) if not own]
    context = {"form": form, "survey": survey, "rows": rows_in(frame), "absent": absent}
    context["notes"] = frame.attrs["notes"]
    return render(request, "scorecard/check_columns.html", card_context(request, card, "check") | context)
