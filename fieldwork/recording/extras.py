"""Answers to a programme's extra questions."""

from typing import Any

from core.errors import InputError
from core.text import fold
from fieldwork.definition import Definition
from fieldwork.models import ExtraQuestion
from fieldwork.recording import values

DONT_KNOW = "dont_know"
UNKNOWN = {DONT_KNOW, "don't know", "don’t know", "dont know"}
YES_OR_NO = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def offered_choices(question: ExtraQuestion) -> list[tuple[str, str]]:
    """The values and labels that a form lists. A count or a number has none."""
    if question.type not in (ExtraQuestion.Type.CHOICE, ExtraQuestion.Type.YES_NO):
        return []
    choices = [(choice, choice) for choice in question.choices] or [("yes", "Yes"), ("no", "No")]
    return [*choices, (DONT_KNOW, "Don't know")] if question.allow_dont_know else choices


def read_extras(definition: Definition, sent: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """The usable answers, and a note on the others. Names that no question has yet are stored as sent."""
    answers: dict[str, Any] = {}
    faults = []
    for name, value in sent.items():
        question = definition.extra_named(name)
        if isinstance(value, dict | list):
            faults.append(f"{name} must be one value.")
        elif question is None:
            answers[name] = value
        elif value != "":
            try:
                answers[question.name] = read_extra(question, value)
            except InputError as error:
                asked = f"“{question.text}” ({question.name})"
                faults.append(f"The answer to {asked} {error}, not “{str(value)[:100]}”.")
    return answers, " ".join(faults)


def read_extra(question: ExtraQuestion, value: Any) -> Any:
    written = fold(str(value))
    for choice in question.choices:
        if fold(choice) == written:
            return choice
    if value is None or written in UNKNOWN:
        return None
    if question.type == ExtraQuestion.Type.CHOICE:
        raise InputError("must be one of " + ", ".join(question.choices))
    if question.type == ExtraQuestion.Type.YES_NO:
        answer = YES_OR_NO.get(written.removesuffix(".0"))
        if answer is None:
            raise InputError("must be yes or no")
        return answer
    amount = values.number(value)
    if question.minimum is not None and amount < question.minimum:
        raise InputError(f"must be at least {question.minimum:g}")
    if question.maximum is not None and amount > question.maximum:
        raise InputError(f"must be at most {question.maximum:g}")
    if question.type == ExtraQuestion.Type.COUNT:
        return values.whole_from(0, 10**15)(amount)
    return amount
