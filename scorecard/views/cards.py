"""The list of cards, and a card's own page and downloads."""

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from core.errors import InputError
from core.options import error_text
from core.roles import Can
from core.web.access import MemberRequest, allow
from core.web.forms import errors_as_messages, errors_on
from core.wording import option_text
from scorecard import files
from scorecard.actions.cards import delete_card
from scorecard.forms.files import AnswersFileForm
from scorecard.methods.rewording import is_unworded
from scorecard.models import Card
from scorecard.options import PrintOptions
from scorecard.views.frame import card_context, content_context, get_card


@allow(Can.SEE_CARDS)
def card_list(request: MemberRequest) -> HttpResponse:
    cards = Card.objects.visible_to(request.user).latest_versions().order_by("-published_at")
    return render(request, "scorecard/cards.html", {"cards": cards})


@allow(Can.SEE_CARDS)
def card_page(request: MemberRequest, pk: int) -> HttpResponse:
    card = get_card(request, pk)
    context = card_context(request, card, "card")
    context |= content_context(card.definition, context["line"], request.GET.get("language", ""))
    provenance = card.definition.provenance
    context |= {
        # The figures are the first line's, and would mislead beside another's table.
        "accuracy": card.definition.accuracy if context["line"] is card.definition.lines[0] else None,
        "unworded": any(is_unworded(question) for question in card.definition.questions),
        "left_out": list(provenance.left_out.items()),
        "set_aside": list(provenance.set_aside.items()),
        "options": [(name, option_text(value)) for name, value in provenance.options.items() if value],
    }
    return render(request, "scorecard/card.html", context)


@allow(Can.IMPORT_CARDS)
@require_POST
def delete(request: MemberRequest, pk: int) -> HttpResponse:
    card = get_card(request, pk)
    with errors_as_messages(request):
        delete_card(request.user, card)
        messages.success(request, f"{card} was deleted.")
        return redirect("scorecard:cards")
    return redirect(card)


@allow(Can.SEE_CARDS)
def card_file(request: MemberRequest, pk: int) -> FileResponse:
    return files.card_file(get_card(request, pk))


@allow(Can.SEE_CARDS)
def card_pdf(request: MemberRequest, pk: int) -> FileResponse:
    card = get_card(request, pk)
    options = PrintOptions(data=request.GET)
    if not options.is_valid():
        raise InputError(error_text(options.errors))
    return files.card_pdf(card, options.validated_data)


@allow(Can.SEE_CARDS)
def score_file(request: MemberRequest, pk: int) -> HttpResponse | FileResponse:
    card = get_card(request, pk)
    form = AnswersFileForm(request.POST, request.FILES) if request.method == "POST" else AnswersFileForm()
    if form.is_valid():
        with errors_on(form):
            return files.scored_file(card, form.cleaned_data)
    return render(request, "scorecard/score_file.html", card_context(request, card, "score") | {"form": form})
