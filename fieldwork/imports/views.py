"""The Files tab: upload, preview and confirm an import, and download an export."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from core.access import MemberRequest, allow
from core.errors import InputError
from core.forms import OptionsForm, errors_as_messages, errors_on
from core.options import error_text
from core.roles import Can
from fieldwork.exports.options import DownloadOptions
from fieldwork.exports.replies import export_reply
from fieldwork.imports import actions
from fieldwork.imports.download import rejected_reply
from fieldwork.imports.options import IMPORT_OPTIONS
from fieldwork.models import Import, ImportKind, Programme
from fieldwork.views.frame import get_programme, page, posted

# Shown even when the file has no column for them. Other fields wait under "More fields".
MAIN_FIELDS = {"id", "household", "date", "size", "site", "agent", "joined", "left"}
COMMAND_HINT = re.compile(r" \(--[^)]*\)")


class UploadForm(forms.Form):
    kind = forms.ChoiceField(
        label="It holds", choices=ImportKind, initial=ImportKind.INTERVIEWS, widget=forms.RadioSelect
    )
    file = forms.FileField(
        help_text="CSV (also zipped), Excel, Stata or SPSS. You check it before anything is recorded."
    )


def _export_form(request: MemberRequest, data: QueryDict | None) -> OptionsForm:
    return OptionsForm(
        DownloadOptions, data=data, without=() if request.user.can(Can.SEE_PERSONAL) else ("personal",)
    )


def _files_page(
    request: MemberRequest, programme: Programme, upload: UploadForm, export: OptionsForm
) -> HttpResponse:
    imports = (
        Import.objects.visible_to(request.user).filter(programme=programme).select_related("author", "job")
    )
    return page(
        request,
        programme,
        "imports/files",
        upload=upload,
        export=export,
        imports=imports.order_by("-pk")[:30],
    )


@allow(Can.SEE_RATES)
def files(request: MemberRequest, slug: str) -> HttpResponse:
    form = UploadForm(initial={"kind": request.GET.get("kind", ImportKind.INTERVIEWS)})
    return _files_page(request, get_programme(request, slug), form, _export_form(request, None))


@allow(Can.SUPERVISE)
def upload(request: MemberRequest, slug: str) -> HttpResponse:
    programme = get_programme(request, slug)
    form = UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_on(form):
            return redirect(actions.upload_file(request.user, programme, **form.cleaned_data))
    return _files_page(request, programme, form, _export_form(request, None))


@allow(Can.SEE_RATES)
def export(request: MemberRequest, slug: str) -> HttpResponseBase:
    programme = get_programme(request, slug)
    form = _export_form(request, request.GET)
    if form.is_valid():
        with errors_on(form):
            return export_reply(request.user, programme, form.options)
    return _files_page(request, programme, UploadForm(), form)


def _import(request: MemberRequest, slug: str, pk: int) -> Import:
    return get_object_or_404(Import.objects.visible_to(request.user), programme__slug=slug, pk=pk)


@allow(Can.SUPERVISE)
def import_page(request: MemberRequest, slug: str, pk: int) -> HttpResponse:
    record = _import(request, slug, pk)
    if record.finished_at:
        return page(request, record.programme, "imports/result", record=record)
    if record.job and record.job.is_open:
        return redirect(record.job)
    without = ("map", "answer", "attributes", "where")
    form = OptionsForm(
        IMPORT_OPTIONS[record.kind], data=posted(request), initial=record.options, without=without
    )
    context: dict[str, Any] = {"record": record, "form": form}
    try:
        options = _posted_options(record.kind, form, request.POST) if form.is_bound else record.options
        shown = actions.preview_import(record, options)
        if "start" in request.POST and form.is_valid() and not shown["obstacle"]:
            started = actions.confirm_import(request.user, record, options)
            return redirect(started.job or started)
        context |= shown | _sections(shown)
    except InputError as error:
        context["obstacle"] = str(error)
    context["obstacle"] = COMMAND_HINT.sub("", context["obstacle"] or "")
    return page(request, record.programme, "imports/preview", **context)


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
