"""The workbench's pages. Every form on them posts one step back to its own page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from rest_framework import serializers

from core.errors import InputError
from core.options import error_text
from core.roles import Can
from core.web.access import MemberRequest, View, allow
from core.web.forms import errors_as_messages
from scorecard.building import actions
from scorecard.building.steps import STEP_FIELDS, StepOptions
from scorecard.methods.building.workbench.plan import MARKS, Words
from scorecard.methods.naming import letter
from scorecard.models import Draft


def _find(request: MemberRequest, pk: int) -> Draft:
    return get_object_or_404(Draft.objects.visible_to(request.user), pk=pk)


def _posted_step(posted: QueryDict) -> dict[str, Any]:
    fields = StepOptions().fields
    needed, optional = STEP_FIELDS.get(posted.get("step", ""), ([], []))
    given = {
        name: posted.getlist(name) if type(fields[name]) is serializers.ListField else posted[name]
        for name in ["step", "revision", *needed, *optional]
        if name in posted
    }
    step = StepOptions(data=given)
    if not step.is_valid():
        raise InputError(error_text(step.errors))
    return dict(step.validated_data)


def workbench_page(template: str) -> Callable[[Callable[[MemberRequest, Draft], dict[str, Any]]], View]:
    """Make a page of a function that gives its figures."""

    def decorate(figures: Callable[[MemberRequest, Draft], dict[str, Any]]) -> View:
        @wraps(figures)
        def page(request: MemberRequest, pk: int) -> HttpResponse:
            draft = _find(request, pk)
            if request.method == "POST":
                with errors_as_messages(request):
                    actions.take_step(request.user, draft, **_posted_step(request.POST))
                    if request.POST.get("confirm"):
                        messages.success(request, "Saved.")
                    return redirect(request.get_full_path())
            context = {"draft": draft, "plan": draft.plan} | figures(request, draft)
            return render(request, f"scorecard/building/{template}.html", context)

        return allow(Can.BUILD_CARDS)(page)

    return decorate


@workbench_page("draft")
def card_so_far(request: MemberRequest, draft: Draft) -> dict[str, Any]:
    from scorecard.methods.building.workbench.summary import show_card

    shown = show_card(draft.bench, draft.plan)
    return {"shown": shown, "marks": MARKS, "is_full": len(shown.chosen) >= draft.plan.questions}


@workbench_page("candidates")
def candidates(request: MemberRequest, draft: Draft) -> dict[str, Any]:
    from scorecard.methods.building.workbench.summary import show_candidates, show_set_aside

    bench, plan = draft.bench, draft.plan
    return {"candidates": show_candidates(bench, plan), "set_aside": show_set_aside(bench, plan)}


@workbench_page("question")
def question(request: MemberRequest, draft: Draft) -> dict[str, Any]:
    from scorecard.methods.building.workbench.summary import show_question

    column, plan = request.GET.get("column", ""), draft.plan
    if column not in draft.bench.survey.columns:
        raise Http404
    detail = show_question(draft.bench, plan, column)
    answers = sorted(detail.question.answers, key=lambda answer: answer.number)
    first = Words(detail.question.text, detail.edit.words.guidance, tuple(answer.label for answer in answers))
    wordings = {plan.languages[0]: first}
    wordings |= {language: detail.edit.translations.get(language, Words()) for language in plan.languages[1:]}
    posted = request.POST
    if posted.get("step") == "reword" and posted.get("language") in wordings:
        # The step was refused, so what was typed is shown again.
        typed = Words(posted.get("text", ""), posted.get("guidance", ""), tuple(posted.getlist("answers")))
        wordings[posted.get("language", "")] = typed
    return {
        "detail": detail,
        "question": detail.question,
        "reason": draft.bench.set_aside(plan).get(column),
        "marks": MARKS,
        "letters": [letter(place) for place in range(min(len(detail.levels), max(len(answers), 8)))],
        "wordings": [
            (
                language,
                words,
                [(own.label, dict(enumerate(words.answers)).get(own.number, "")) for own in answers],
            )
            for language, words in wordings.items()
        ],
    }


@workbench_page("settings")
def settings(request: MemberRequest, draft: Draft) -> dict[str, Any]:
    return {"left_out": draft.bench.survey.outcomes.left_out, "households": len(draft.bench.rows)}


@allow(Can.BUILD_CARDS)
@require_POST
def publish(request: MemberRequest, pk: int) -> HttpResponse:
    draft = _find(request, pk)
    with errors_as_messages(request):
        return redirect(actions.start_publishing(request.user, draft))
    return redirect(draft)


@allow(Can.BUILD_CARDS)
@require_POST
def delete(request: MemberRequest, pk: int) -> HttpResponse:
    actions.delete_draft(request.user, _find(request, pk))
    messages.success(request, "The draft was deleted.")
    return redirect("scorecard:build")
