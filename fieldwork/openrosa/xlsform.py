"""A programme as the sheets of an XLSForm."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence

import orjson

from core import limits
from core.models import Site, User
from fieldwork.definition import Definition, Version
from fieldwork.models import ExtraQuestion
from fieldwork.recording.extras import offered_choices
from scorecard.methods.card import Card

Row = dict[str, str]
Sheets = dict[str, list[Row]]
Sites = tuple[tuple[str, str], ...]  # code and name
Text = str | Callable[[str], str]  # the same in every language, or by language

POSITION = "_position"  # no question's key starts this way
CONSENTED = "${consent} = 'yes'"
LANGUAGES = {"en": "English", "fr": "Français", "es": "Español", "pt": "Português"}
# A zero-width space inside these keeps pyxform and Collect from taking users' text for code or HTML.
CODE = re.compile(r"(?<=\$)(?=\{)|(?<=instance)(?=\s*\()|(?<=<)(?=[A-Za-z/])|(?<=\])(?=\()")
MARKDOWN = re.compile(r"[*\\]|(?<!\S)_|^#", re.MULTILINE)
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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

    def worded(self, column: str, text: Text) -> Row:
        """One cell for each of the card's languages."""
        cells = {}
        for language in self.card.languages:
            header = f"{column}::{language_name(language)}" if len(self.card.languages) > 1 else column
            cells[header] = plain(text if isinstance(text, str) else text(language))
        return {header: cell for header, cell in cells.items() if cell}

    def ask(self, kind: str, name: str, label: Text, **columns: str) -> None:
        self.survey.append(
            {"type": kind, "name": name, **self.worded("label", label), "required": "yes", **columns}
        )

    def offer(self, list_name: str, choices: Sequence[tuple[str, Text]]) -> str:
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
    _ask_card(form, definition.current)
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


def _ask_card(form: Writer, version: Version) -> None:
    card, by_size = version.card, version.by_size
    columns = _range(form, 1, limits.HOUSEHOLD_SIZE)
    if by_size:
        columns |= form.worded("hint", card.questions[by_size.question].guidance_in)
    form.ask("integer", "size", "How many people live in the household?", relevant=CONSENTED, **columns)
    for index, question in enumerate(card.questions):
        list_name = f"q{index + 1}"
        select = form.offer(list_name, list(_answers(card, index)))
        if by_size and by_size.question == index:
            columns = _answered_by_size(form, list_name, by_size.answers)
        else:
            columns = form.worded("hint", question.guidance_in)
        form.ask(select, question.key, question.text_in, relevant=CONSENTED, **columns)


def _answers(card: Card, question: int) -> Iterator[tuple[str, Text]]:
    """Each goes by its letter, except where that is also a survey value of another answer."""
    matcher = card.matcher.answers[question]
    for index, answer in enumerate(card.questions[question].answers):
        value = answer.letter if matcher.match(answer.letter) == index else matcher.names[index]
        yield value, answer.label_in


def _answered_by_size(form: Writer, list_name: str, answers: dict[int, int]) -> Row:
    """The form looks the answer up, and the agent cannot change it.

    It stays a select, since scripts and other ODK servers rely on one for each question. Without the
    trigger, Collect's engine would calculate again as it validates, and overwrite a script's own choice.
    """
    choices = [choice for choice in form.choices if choice["list_name"] == list_name]
    for size, place in answers.items():
        choices[place].setdefault("fewest", str(size))
        choices[place]["most"] = str(size)
    return {
        "calculation": f"instance('{list_name}')/root/item[fewest <= ${{size}} and ${{size}} <= most]/name",
        "trigger": "${size}",
        "read_only": "yes",
        "required": "no",
        **form.worded("hint", "Do not ask this. It is filled in from the number of people."),
    }


def _range(form: Writer, low: float | None, high: float | None) -> Row:
    ends = ((">=", "at least", low), ("<=", "at most", high))
    given = [
        (sign, words, f"{end:.10f}".rstrip("0").rstrip(".")) for sign, words, end in ends if end is not None
    ]
    if not given:
        return {}
    message = "The answer must be " + " and ".join(f"{words} {end}" for _, words, end in given) + "."
    rule = " and ".join(f". {sign} {end}" for sign, _, end in given)
    return {"constraint": rule, **form.worded("constraint_message", message)}


def _ask_extra(form: Writer, extra: ExtraQuestion) -> None:
    if choices := offered_choices(extra):
        form.ask(form.offer(f"extra_{extra.name}", choices), extra.name, extra.text)
        return
    counts = extra.type == ExtraQuestion.Type.COUNT
    columns = _range(form, (extra.minimum or 0) if counts else extra.minimum, extra.maximum)
    if extra.allow_dont_know:
        columns.update(form.worded("hint", "Leave it empty if they do not know."), required="no")
    form.ask("integer" if counts else "decimal", extra.name, extra.text, **columns)
