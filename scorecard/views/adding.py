"""New cards and versions: imported from files, typed in, or reworded."""

import re

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.actions.uploads import save_content
from core.errors import InputError
from core.models import Upload
from core.roles import Can
from core.web.access import MemberRequest, allow
from core.web.forms import OptionsForm, errors_on
from scorecard.actions.cards import publish_card
from scorecard.files import card_sources
from scorecard.forms.files import CardFilesForm
from scorecard.forms.typed import TypedCardForm
from scorecard.forms.wording import WordingForm
from scorecard.methods.card import Card as Definition
from scorecard.methods.fields import LANGUAGE
from scorecard.methods.importing import cards_in, import_card
from scorecard.methods.rewording import reword
from scorecard.options import NamingOptions, named, typed
from scorecard.views.frame import card_context, content_context, get_card


def _publish(request: MemberRequest, definition: Definition) -> HttpResponse:
    card = publish_card(request.user, request.user.organisation, definition)
    earlier = " Programmes keep their own version until a manager changes it." if card.version > 1 else ""
    messages.success(request, f"{card} is published.{earlier}")
    return redirect(card)


@allow(Can.IMPORT_CARDS)
def import_files(request: MemberRequest) -> HttpResponse:
    form = CardFilesForm(request.POST, request.FILES) if request.method == "POST" else CardFilesForm()
    if form.is_valid():
        with errors_on(form):
            file, lookup = card_sources(form.cleaned_data)
            # Only files that give a card are stored.
            import_card(file, lookup, next(iter(cards_in(file, lookup)), None))
            uploads = [save_content(request.user, *each).pk for each in (file, lookup) if each]
            return redirect("scorecard:preview_pair" if lookup else "scorecard:preview", *uploads)
    return render(request, "scorecard/import.html", {"form": form})


def _stored(request: MemberRequest, pk: int) -> tuple[str, bytes]:
    upload = get_object_or_404(Upload.objects.visible_to(request.user), pk=pk)
    return upload.name, upload.content


@allow(Can.IMPORT_CARDS)
def preview(request: MemberRequest, upload_pk: int, lookup_pk: int | None = None) -> HttpResponse:
    file, lookup = _stored(request, upload_pk), _stored(request, lookup_pk) if lookup_pk else None
    choices = cards_in(file, lookup)
    choice = request.GET.get("card") or next(iter(choices), None)
    definition = import_card(file, lookup, choice)
    initial = {"name": definition.name, "language": definition.languages[0]}
    form = OptionsForm(NamingOptions, data=request.POST or None, initial=initial)
    if form.is_valid():
        with errors_on(form):
            return _publish(request, named(definition, form.options))
    context = content_context(definition, definition.line(request.GET.get("line")))
    return render(
        request, "scorecard/preview.html", context | {"form": form, "choices": choices, "choice": choice}
    )


@allow(Can.IMPORT_CARDS)
def type_in(request: MemberRequest) -> HttpResponse:
    form = TypedCardForm(request.POST or None)
    context = {}
    if form.is_valid():
        with errors_on(form):
            definition = typed(form.options)
            if "publish" in request.POST:
                return _publish(request, definition)
            context = content_context(definition, definition.lines[0])
    return render(request, "scorecard/type_in.html", context | {"form": form})


@allow(Can.IMPORT_CARDS)
def new_version(request: MemberRequest, pk: int) -> HttpResponse:
    card = get_card(request, pk)
    primary, _, region = request.GET.get("language", "").strip().partition("-")
    language = "-".join(filter(None, [primary.lower(), region]))
    if language and not re.match(LANGUAGE, language):
        raise InputError("Give a language code such as fr, sw or pt-BR.")
    translation = language if language and language != card.definition.languages[0] else None
    form = WordingForm(card.definition, translation, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            reworded = reword(card.definition, **form.changes())
            if reworded == card.definition:
                raise InputError("Nothing has changed, so there is no new version to publish.")
            return _publish(request, reworded)
    return render(request, "scorecard/reword.html", card_context(request, card, "reword") | {"form": form})
