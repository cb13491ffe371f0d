"""A card typed in from paper."""

from typing import Any

from django import forms

from core.web.forms import OptionsForm
from scorecard.options import TypedCardOptions


class TypedCardForm(OptionsForm):
    EXAMPLES = {
        "questions": "What is the roof made of?\nThatch = 0\nIron sheets = 6\n\nDoes the "
        "household own a radio?\nNo = 0\nYes = 4",
        "table": "0-4  97.5  81.0\n5-9  92.1  70.4\n10-14  85.3  58.8",
    }

    def __init__(self, data: Any = None) -> None:
        super().__init__(TypedCardOptions, data=data, initial={"language": "en"})
        for name, example in self.EXAMPLES.items():
            self.fields[name].widget = forms.Textarea({"rows": 16, "placeholder": example, "dir": "auto"})
