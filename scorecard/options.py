"""The options for importing, printing and using cards, shared by commands, forms and the API."""

from dataclasses import replace
from typing import Any

from rest_framework import serializers

from core import limits
from core.options import ColumnField, CommaListField, NumberField, NumbersField, Options, where_field
from scorecard.methods.card import Card
from scorecard.methods.fields import LANGUAGE, SCORES, tidy
from scorecard.methods.importing import typed_card

LARGEST_COUNT = 1e15


def line_field() -> serializers.CharField:
    return serializers.CharField(
        required=False,
        label="Poverty line",
        help_text="By default, the card's first.",
        style={"metavar": "NAME"},
    )


def language_field(help_text: str) -> serializers.RegexField:
    return serializers.RegexField(
        LANGUAGE,
        required=False,
        help_text=help_text,
        error_messages={"invalid": "Give a language code such as fr, sw or pt-BR."},
        style={"metavar": "CODE"},
    )


class NamingOptions(Options):
    name = serializers.CharField(
        required=False,
        max_length=200,
        label="Card name",
        help_text="A name already in use gets a new version.",
    )
    language = language_field("The language that the questions are written in, such as en or fr.")


def named(card: Card, options: dict[str, Any]) -> Card:
    """The card under the name and language that `NamingOptions` holds."""
    languages = (options.get("language") or card.languages[0], *card.languages[1:])
    return replace(card, name=tidy(options.get("name") or card.name), languages=languages).checked()


class ImportOptions(NamingOptions):
    card = serializers.CharField(
        required=False, help_text="Which card, where the file holds several.", style={"metavar": "NAME"}
    )


class TypedCardOptions(NamingOptions):
    name = serializers.CharField(max_length=200, label="Card name")
    lines = CommaListField(
        child=serializers.CharField(max_length=190),
        min_length=1,
        max_length=limits.CARD_LINES,
        label="Poverty lines",
        help_text="Their names, with commas between, in the order of the look-up table's columns.",
        style={"placeholder": "National, Extreme"},
    )
    questions = serializers.CharField(
        max_length=limits.TYPED_CARD_CHARACTERS,
        trim_whitespace=False,
        label="Questions and points",
        help_text="Each question, then its answers with = and their points. Where points differ by line, "
        "give a number for each.",
    )
    table = serializers.CharField(
        max_length=limits.TYPED_CARD_CHARACTERS,
        trim_whitespace=False,
        label="Look-up table",
        help_text="A score or a band of scores, then its likelihood in percent for each line.",
    )


def typed(options: dict[str, Any]) -> Card:
    return named(typed_card(*(options[name] for name in ("name", "lines", "questions", "table"))), options)


class PrintOptions(Options):
    line = line_field()
    language = language_field("One of the card's languages. By default, its first.")


class RowsOptions(Options):
    where = where_field()


class GoalOptions(Options):
    benefits = NumbersField(
        4,
        required=False,
        help_text="The net benefit of a poor household targeted, a poor one missed, a non-poor one targeted "
        "and a non-poor one left out. Costs are negative.",
        style={"metavar": "a,b,c,d"},
    )
    budget = NumberField(
        required=False, min_value=0, max_value=LARGEST_COUNT, help_text="How many households can be served."
    )
    poor_share = NumberField(
        required=False,
        min_value=0,
        max_value=1,
        help_text="The least share of poor households among those targeted, as a fraction.",
    )


class AdviceOptions(GoalOptions):
    line = line_field()
    population = NumberField(
        required=False,
        min_value=1,
        max_value=LARGEST_COUNT,
        help_text="How many households there are in all. By default, as many as were scored.",
    )


class FileCutoffOptions(AdviceOptions, RowsOptions):
    weight = ColumnField(required=False, help_text="The column of sampling weights.")


class CutoffOptions(AdviceOptions):
    counts = CommaListField(
        child=NumberField(min_value=0, max_value=LARGEST_COUNT),
        min_length=SCORES,
        max_length=SCORES,
        required=False,
        help_text="Your own households at each score from 0 to 100. By default, the card's survey.",
    )


def goal_of(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.get(name) for name in ("benefits", "budget", "poor_share", "population")}


def _words(**settings: Any) -> serializers.CharField:
    return serializers.CharField(allow_blank=True, max_length=4000, **settings)


class QuestionChanges(serializers.Serializer):
    text = _words(required=False)
    guidance = _words(required=False)
    answers = serializers.DictField(child=_words(), required=False, help_text="Labels by letter.")
    hard_to_verify = serializers.BooleanField(required=False)
    slow_to_change = serializers.BooleanField(required=False)


class LineChanges(serializers.Serializer):
    label = _words(required=False)  # type: ignore[assignment]
    national_rate = NumberField(required=False, allow_null=True, min_value=0, max_value=1)


class RewordOptions(NamingOptions):
    language = language_field("Give one other than the card's own to translate.")
    questions = serializers.DictField(child=QuestionChanges(), required=False, help_text="By question.")
    lines = serializers.DictField(child=LineChanges(), required=False, help_text="By line.")
