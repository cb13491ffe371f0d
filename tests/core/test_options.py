import json

import pytest
from django.core.management import CommandError, call_command
from rest_framework import serializers

from core import options
from core.commands import FileCommand, Output, text_table
from core.errors import InputError
from core.web.forms import OptionsForm


class Example(options.Options):
    outcome = options.ColumnField()
    exclude = options.ColumnsField(default=list)
    prior = options.NumbersField(2, required=False)
    cost = options.PairsField(child=options.NumberField(), required=False)
    plain = serializers.BooleanField(default=False)
    where = options.where_field()
    level = options.level_field()

    def validate(self, given):
        if given["outcome"] in given["exclude"]:
            raise InputError("The outcome cannot be excluded.", field="exclude")
        return given


class Echo(FileCommand):
    options = Example

    def run(self, args, options):
        return Output(options, "")


MEANT = {
    "outcome": "y",
    "exclude": ["a", "b"],
    "prior": [-0.1, 2.0],
    "cost": {"cash": 5.0, "goats": 7.5},
    "plain": False,
    "where": {"part": ["1", "2"]},
    "level": 0.9,
}


def test_the_command_the_form_and_the_api_read_the_same_options(capsys):
    line = "--outcome y --exclude a --exclude b --prior -0.1,2 --cost cash=5 --cost goats=7.5"
    call_command(Echo(), *line.split(), "--where", "part=0,1,2", "--where", "part=1, 2,3", "--json")
    typed = {**MEANT, "prior": "-0.1, 2", "cost": "cash=5\r\ngoats = 7.5", "where": "part=1,2", "level": ""}
    form = OptionsForm(Example, ["y", "a", "b"], typed)
    posted = Example(data=MEANT)
    assert form.is_valid() and posted.is_valid()
    assert json.loads(capsys.readouterr().out) == form.options == posted.validated_data == MEANT


def test_a_form_shows_earlier_options_so_that_they_read_back():
    shown = OptionsForm(Example, ["y", "a", "b"], initial=MEANT)
    again = OptionsForm(Example, ["y", "a", "b"], {field.name: field.value() for field in shown})
    assert again.is_valid() and again.options == MEANT


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--level 90", "--level: .* 0.999"),
        ("--prior 1", "--prior: Give 2 numbers"),
        ("--prior nan,1", "--prior: A valid number"),
        ("--cost cash", '--cost: Write "cash" as NAME=VALUE'),
        ("--cost a=1 --cost a=2", "given twice"),
        ("--exclude y", "--exclude: The outcome cannot"),
    ],
)
def test_a_bad_option_is_named(line, message):
    with pytest.raises(CommandError, match=message):
        call_command(Echo(), "--outcome", "y", *line.split())


def test_text_tables_line_up():
    assert text_table(["Site", "n"], [["North", 5], ["S", None], ["E", 120]]).splitlines() == [
        "Site     n",
        "North    5",
        "S",
        "E      120",
    ]
