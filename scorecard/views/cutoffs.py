"""Choosing a cut-off, for the card's own survey or for a file of interviews."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from core.roles import Can
from core.web.access import MemberRequest, allow
from core.web.forms import errors_on
from scorecard.charts.lines import cutoff_chart
from scorecard.files import read_answers
from scorecard.forms.files import AnswersFileForm
from scorecard.forms.goal import GoalForm
from scorecard.methods.advice import advise, count_scores
from scorecard.tables import cutoff_header, cutoff_rows
from scorecard.views.frame import card_context, get_card


@allow(Can.SEE_CARDS)
def cutoffs(request: MemberRequest, pk: int) -> HttpResponse:
    card = get_card(request, pk)
    context = card_context(request, card, "cutoffs")
    line = context["line"]
    upload = AnswersFileForm(request.POST, request.FILES) if request.method == "POST" else AnswersFileForm()
    if upload.is_valid():
        with errors_on(upload):
            frame = read_answers(card, upload.cleaned_data)
            counts, unscored = count_scores(card.definition, line, frame)
            for note in frame.attrs["notes"]:
                messages.warning(request, note)
            # The counts travel in the address, so that no answers are kept and the result can be shared.
            query = {"line": line.name, "unscored": unscored, "counts": "_".join(f"{n:.0f}" for n in counts)}
            return redirect(f"{request.path}?{urlencode(query)}")
    has_own = bool(request.GET.get("counts"))
    form = GoalForm(request.GET)
    context |= {"upload": upload, "form": form, "has_own": has_own}
    # Counts by score mean nothing under another line's points.
    dropped = {"line", "counts", "unscored"} if card.definition.points_differ else {"line"}
    context["kept"] = [(name, value) for name, value in request.GET.items() if name not in dropped]
    if form.is_valid():
        with errors_on(form):
            advice = advise(line, form.cleaned_data["counts"], **form.goal_options())
            context |= {"advice": advice, "chosen": str(advice.cutoff)}
            if advice.table:
                context |= {"header": cutoff_header(advice), "rows": cutoff_rows(advice)}
                context["picture"] = cutoff_chart(advice.table, advice.cutoff)
    return render(request, "scorecard/cutoffs.html", context)
