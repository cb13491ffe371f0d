"""A programme as an XLSForm. The XForm that we serve is made from the same sheets."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import orjson
from django.http import HttpResponse

from core import limits
from core.downloads import XLSX, saved_as
from core.models import Site, User
from fieldwork.definition import Definition, definition_of
from fieldwork.models import ExtraQuestion, Programme
from fieldwork.recording.extras import DONT_KNOW
from scorecard.methods.card import Card

Row = dict[str, str]
Sheets = dict[str, list[Row]]
Sites = tuple[tuple[str, str], ...]  # code and name
Type = ExtraQuestion.Type

POSITION = "_position"  # no question's key starts this way
CONSENTED = "${consent} = 'yes'"
LANGUAGES = {"en": "English", "fr": "Français", "es": "Español", "pt": "Português"}
# A zero-width space inside these keeps pyxform and Collect from taking users' text for code or HTML.
CODE = re.compile(r"(?<=\$)(?=\{)|(?<=instance)(?=\s*\()|(?<=<)(?=[A-Za-z/])|(?<=\])(?=\()")
MARKDOWN = re.compile(r"[*\\]|(?<!\S)_|^#", re.MULTILINE)
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Form(NamedTuple):
    version: str
    xml: bytes
    md5: str


def sites_for(user: User) -> Sites:
    return tuple(Site.objects.visible_to(user).order_by("name", "pk").values_list("code", "name"))


def for_xml(text: str) -> str:
    return NOT_XML.sub("\ufffd", text)


def plain(text: str) -> str:
    return MARKDOWN.sub(r"\\\g<0>", CODE.sub("\u200b", for_xml(text)))


class Writer:
    def __init__(self, card: Card) -> None:
        self.card = card
        self.survey: list[Row] = []
        self.choices: list[Row] = []

    def worded(self, column: str, text: str | Callable[[str], str]) -> Row:
        """One cell for each of the card's languages."""
        cells = {}
        for language in self.card.languages:
            header = f"{column}::{language_name(language)}" if len(self.card.languages) > 1 else column
            cells[header] = plain(text if isinstance(text, str) else text(language))
        return {header: cell for header, cell in cells.items() if cell}

    def ask(self, kind: str, name: str, label: str | Callable[[str], str], **columns: str) -> None:
        self.survey.append(
            {"type": kind, "name": name, **self.worded("label", label), "required": "yes", **columns}
        )

    def offer(self, list_name: str, choices: Sequence[tuple[str, str | Callable[[str], str]]]) -> str:
        for value, label in choices:
            self.choices.append(
                {"list_name": list_name, "name": for_xml(value), **self.worded("label", label)}
            )
        return f"select_one {list_name}"


def language_name(code: str) -> str:
    return f"{LANGUAGES.get(code, code)} ({code})"


def sheets_of(definition: Definition, sites: Sites) -> Sheets:
    programme, card = definition.programme, definition.current.card
    form = Writer(card)
    form.survey += [{"type": "start", "name": "start"}, {"type": "end", "name": "end"}]
    form.ask("text", "household", "Household code", constraint=f"string-length(.) <= {limits.CODE_LENGTH}")
    if sites:
        form.ask(
            form.offer("site", sites), "site", "Site", appearance="autocomplete" if len(sites) > 10 else ""
        )
    form.ask("date", "date", "Date of the interview", default="today()")
    form.ask(form.offer("consent", [("yes", "Yes"), ("no", "No")]), "consent", programme.consent_text)
    size_rule = _range(form, 1, limits.HOUSEHOLD_SIZE)
    form.ask("integer", "size", "How many people live in the household?", relevant=CONSENTED, **size_rule)
    for index, question in enumerate(card.questions):
        hint = form.worded("hint", question.guidance_in)
        choices = list(
            zip(_values(card, index), (answer.label_in for answer in question.answers), strict=True)
        )
        form.ask(
            form.offer(f"q{index + 1}", choices), question.key, question.text_in, relevant=CONSENTED, **hint
        )
    if definition.asked_extras:
        label = form.worded("label", "More questions")
        form.survey.append({"type": "begin_group", "name": "extra", **label, "relevant": CONSENTED})
        for extra in definition.asked_extras:
            _ask_extra(form, extra)
        form.survey.append({"type": "end_group"})
    if programme.ask_gps:
        form.ask("geopoint", POSITION, "Position of the home", required="no", relevant=CONSENTED)

    settings = {
        "form_title": CODE.sub("\u200b", programme.name),
        "form_id": programme.slug,
        "instance_name": "concat(${household}, ' ', ${date})",
        "allow_choice_duplicates": "yes",
    }
    if len(card.languages) > 1:
        settings["default_language"] = language_name(card.languages[0])
    sheets = {"survey": _filled(form.survey), "choices": form.choices, "settings": [settings]}
    # Collect wants a new version for every change. The number before the dot tells us which card was asked.
    fingerprint = hashlib.sha256(orjson.dumps(sheets)).hexdigest()[:8]
    settings["version"] = f"{definition.current.number}.{fingerprint}"
    return sheets


def _filled(rows: list[Row]) -> list[Row]:
    return [{column: cell for column, cell in row.items() if cell} for row in rows]


def _values(card: Card, question: int) -> Iterator[str]:
    """Letters, except where a letter is also a survey value of another answer."""
    matcher = card.matcher.answers[question]
    for index, answer in enumerate(card.questions[question].answers):
        yield answer.letter if matcher.match(answer.letter) == index else matcher.names[index]


def _range(form: Writer, low: float | None, high: float | None) -> Row:
    ends = [(sign, words, end) for sign, words, end in ((">=", "at least", low), ("<=", "at most", high))]
    given = [
        (sign, words, f"{end:.10f}".rstrip("0").rstrip(".")) for sign, words, end in ends if end is not None
    ]
    if not given:
        return {}
    message = "The answer must be " + " and ".join(f"{words} {end}" for _, words, end in given) + "."
    rule = " and ".join(f". {sign} {end}" for sign, _, end in given)
    return {"constraint": rule, **form.worded("constraint_message", message)}


def _ask_extra(form: Writer, extra: ExtraQuestion) -> None:
    if extra.type in (Type.CHOICE, Type.YES_NO):
        choices = [(choice, choice) for choice in extra.choices] or [("yes", "Yes"), ("no", "No")]
        choices += [(DONT_KNOW, "Don't know")] if extra.allow_dont_know else []
        form.ask(form.offer(f"extra_{extra.name}", choices), extra.name, extra.text)
        return
    counts = extra.type == Type.COUNT
    columns = _range(form, (extra.minimum or 0) if counts else extra.minimum, extra.maximum)
    if extra.allow_dont_know:
        columns.update(form.worded("hint", "Leave it empty if they do not know."), required="no")
    form.ask("integer" if counts else "decimal", extra.name, extra.text, **columns)


def _columns(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def workbook(definition: Definition, sites: Sites) -> bytes:
    from core.tables.excel_writing import sheets_bytes

    grids = {}
    for name, rows in sheets_of(definition, sites).items():
        columns = _columns(rows)
        grids[name] = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    return sheets_bytes(grids)


def download(programme: Programme, user: User) -> HttpResponse:
    content = workbook(definition_of(programme), sites_for(user))
    return HttpResponse(content, content_type=XLSX, headers=saved_as(f"{programme.slug}.xlsx"))


@lru_cache(maxsize=512)
def xform(definition: Definition, sites: Sites) -> Form:
    from pyxform.xls2xform import convert

    sheets = sheets_of(definition, sites)
    version = sheets["settings"][0]["version"]
    headers = {f"{name}_header": [dict.fromkeys(_columns(rows))] for name, rows in sheets.items()}
    xml = convert({**sheets, **headers}, form_name="data").xform.encode()
    return Form(version, xml, hashlib.md5(xml, usedforsecurity=False).hexdigest())
