"""An import's page: its preview, and then its result."""

from typing import Any

import orjson
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from core.errors import InputError, without_flags
from core.options import error_text
from core.roles import Can
from core.web.access import MemberRequest, allow
from core.web.forms import OptionsForm, errors_as_messages
from fieldwork.imports import actions, checking
from fieldwork.imports.download import rejected_reply
from fieldwork.imports.options import IMPORT_OPTIONS
from fieldwork.models import Import
from fieldwork.views.frame import page, posted

# Shown even when the file has no column for them. Other fields wait under "More fields".
MAIN_FIELDS = {"id", "household", "date", "size", "site", "agent", "joined", "left"}


def _import(request: MemberRequest, slug: str, pk: int) -> Import:
    return get_object_or_404(Import.objects.visible_to(request.user), programme__slug=slug, pk=pk)


@allow(Can.SUPERVISE)
def import_page(request: MemberRequest, slug: str, pk: int) -> HttpResponse:
    record = _import(request, slug, pk)
    if record.finished_at:
        return page(request, record.programme, "imports/result", record=record)
    if record.job and record.has_started:
        return redirect(record.job)
    without = ("map", "answer", "attributes", "where")
    form = OptionsForm(
        IMPORT_OPTIONS[record.kind], data=posted(request), initial=record.options, without=without
    )
    try:
        options = _posted_options(record.kind, form, request.POST) if form.is_bound else record.options
    except InputError as error:
        return _preview_page(request, record, form, {"obstacle": str(error)})
    starts = "start" in request.POST and form.is_valid()
    if not checking.takes_long(record):
        shown = checking.check(record, options)
    elif starts:
        shown = {"obstacle": None}  # The import's own job would fail with it.
    elif form.is_valid() or not record.preview:
        return redirect(checking.start_check(request.user, record, options))
    else:
        shown = orjson.loads(record.preview)
    if starts and not shown["obstacle"]:
        started = actions.confirm_import(request.user, record, options)
        return redirect(started.job or started)
    return _preview_page(request, record, form, shown)


def _preview_page(
    request: MemberRequest, record: Import, form: OptionsForm, shown: dict[str, Any]
) -> HttpResponse:
    context = shown | _sections(shown) if "targets" in shown else {}
    context["obstacle"] = without_flags(shown["obstacle"] or "")
    return page(request, record.programme, "imports/preview", record=record, form=form, **context)


def _posted_options(kind: str, form: OptionsForm, post: QueryDict) -> dict[str, Any]:
    given: dict[str, Any] = dict(form.options) if form.is_valid() else {}
    for group in ("map", "answer"):
        given[group] = {
            name.removeprefix(f"{group}:"): post[name] for name in post if name.startswith(f"{group}:")
        }
    if given["map"]:
        # A column that has just been chosen for the name must not stay an attribute, which evaluators see.
        used = {column for key, column in given["map"].items() if key != "parent"}
        given["attributes"] = [name for name in post.getlist("attributes") if name not in used]
    serializer = IMPORT_OPTIONS[kind](data=given)
    if not serializer.is_valid():
        raise InputError(error_text(serializer.errors))
    return dict(serializer.validated_data)


def _sections(shown: dict[str, Any]) -> dict[str, Any]:
    targets = shown["targets"]
    fields = [each for each in targets if each["group"] in ("field", "score")]
    used = {each["column"] for each in targets if each["name"] != "parent"}
    return {
        "fields": [each for each in fields if each["column"] or each["name"] in MAIN_FIELDS],
        "more_fields": [each for each in fields if not (each["column"] or each["name"] in MAIN_FIELDS)],
        "questions": [each for each in targets if each["group"] in ("answer", "extra")],
        "other_columns": [name for name in shown["columns"] if name not in used],
        "unmatched": any(each.get("unmatched") for each in targets),
    }


@allow(Can.SUPERVISE)
@require_POST
def discard(request: MemberRequest, slug: str, pk: int) -> HttpResponse:
    with errors_as_messages(request):
        actions.discard_import(request.user, _import(request, slug, pk))
        messages.success(request, "The file is discarded.")
    return redirect("fieldwork:files", slug)


@allow(Can.SUPERVISE)
def rejected(request: MemberRequest, slug: str, pk: int) -> HttpResponse:
    record = _import(request, slug, pk)
    with errors_as_messages(request):
        return rejected_reply(request.user, record)
    return redirect(record)
