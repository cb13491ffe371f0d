"""A programme as the tablet asks it: the current card, the extra questions and the settings."""

import hashlib
from functools import lru_cache
from typing import Any

import orjson

from core import limits
from fieldwork.definition import Definition, Version
from fieldwork.models import ExtraQuestion
from fieldwork.models.programmes import DEFAULT_CONSENT


def fingerprint(content: Any) -> str:
    return hashlib.sha256(orjson.dumps(content)).hexdigest()[:24]


@lru_cache(maxsize=256)
def interview_form(definition: Definition) -> dict[str, Any]:
    """Shared between requests: never change what it returns."""
    programme, version = definition.programme, definition.current
    card, card_key = version.card, _card_key(version)
    form = {
        "programme": programme.slug,
        "card": version.number,
        "card_key": card_key,
        "languages": card.languages,
        "questions": [_question(version, index) for index in range(len(card.questions))],
        "extras": [_extra(question) for question in definition.asked_extras],
        # The app has the standard wording in each of its languages.
        "consent": None if programme.consent_text == DEFAULT_CONSENT else programme.consent_text,
        "ask_gps": programme.ask_gps,
        "ask_roster": programme.ask_roster,
        "codes_per_site": programme.codes_per_site,
        "largest_size": limits.HOUSEHOLD_SIZE,
        "result": result_tables(definition).get(card_key),
    }
    return {"key": fingerprint(form), **form}


@lru_cache(maxsize=256)
def result_tables(definition: Definition) -> dict[str, dict[str, Any]]:
    """Of every card, since a cut-off also holds for interviews begun or finished before it was recorded."""
    programme = definition.programme
    # Unless agents may see results, the points never reach the tablet.
    shown = definition.versions.values() if programme.show_result else ()
    return {_card_key(each): result_table(each, each.own_name(programme.main_line)) for each in shown}


def _card_key(version: Version) -> str:
    """Not the number alone, which a restored backup may give to another card."""
    questions = [_question(version, index) for index in range(len(version.card.questions))]
    return fingerprint([version.number, questions])


def _question(version: Version, index: int) -> dict[str, Any]:
    card = version.card
    question, matcher = card.questions[index], card.matcher.answers[index]
    answers = [
        {
            "value": value,
            "letter": answer.letter,
            "label": {language: answer.label_in(language) for language in card.languages},
        }
        for answer, value in zip(question.answers, matcher.names, strict=True)
    ]
    described: dict[str, Any] = {
        "key": question.name,
        "text": {language: question.text_in(language) for language in card.languages},
        "guidance": {language: question.guidance_in(language) for language in card.languages},
        "answers": answers,
    }
    if version.by_size and version.by_size.question == index:
        described["by_size"] = list(version.by_size.answers.values())
    return described


def _extra(question: ExtraQuestion) -> dict[str, Any]:
    return {
        "name": question.name,
        "text": question.text,
        "type": question.type,
        "choices": question.choices if question.type == ExtraQuestion.Type.CHOICE else [],
        "minimum": question.minimum,
        "maximum": question.maximum,
        "dont_know": question.allow_dont_know,
    }


def result_table(version: Version, main_line: str | None) -> dict[str, Any]:
    """Where there is a cut-off, its line is the one shown, so that score and eligibility agree."""
    cutoff = version.cutoff if version.cutoff and version.cutoff.score is not None else None
    line = version.card.line(cutoff.line if cutoff else main_line)
    return {
        "line": line.title,
        "points": line.points,
        "likelihoods": line.likelihoods,
        "cutoff": cutoff.score if cutoff else None,
    }
