"""The goal of a cut-off."""

from typing import Any

from django import forms

from scorecard.methods.fields import SCORES
from scorecard.options import LARGEST_COUNT


def _amount(
    label: str, initial: float | None = None, lowest: float = -1e12, most: float = 1e12
) -> forms.Field:
    return forms.FloatField(label=label, initial=initial, required=False, min_value=lowest, max_value=most)


class GoalForm(forms.Form):
    NEEDS = {"accuracy": [], "benefits": ["a", "b", "c", "d"], "budget": ["budget"], "share": ["share"]}

    goal = forms.ChoiceField(
        label="Choose the cut-off by",
        initial="accuracy",
        widget=forms.RadioSelect,
        choices={
            "accuracy": "Classing the most households rightly",
            "benefits": "Net benefit",
            "budget": "A budget",
            "share": "The share of poor households among those served",
        },
    )
    a = _amount("Poor and targeted", 3)
    b = _amount("Poor and missed", -2)
    c = _amount("Non-poor and targeted", -2)
    d = _amount("Non-poor and left out", 0)
    budget = _amount("Households you can serve", lowest=0)
    population = _amount("Out of how many", lowest=1)
    share = _amount("At least this % poor", 70, lowest=0, most=100)
    counts = forms.CharField(required=False, widget=forms.HiddenInput)
    unscored = forms.IntegerField(required=False, min_value=0, widget=forms.HiddenInput)

    def __init__(self, query: Any) -> None:
        start = {name: field.initial for name, field in self.base_fields.items()}
        super().__init__(start | query.dict())

    def clean_counts(self) -> list[float] | None:
        if not self.cleaned_data["counts"]:
            return None
        count = forms.FloatField(min_value=0, max_value=LARGEST_COUNT)
        counts = [count.clean(text) for text in self.cleaned_data["counts"].split("_")]
        if len(counts) != SCORES:
            raise forms.ValidationError("The address is incomplete. Upload the file again.")
        return counts

    def clean(self) -> None:
        for name in self.NEEDS.get(self.cleaned_data.get("goal", ""), []):
            if name not in self.errors and self.cleaned_data[name] is None:
                self.add_error(name, "Give a number.")

    def goal_options(self) -> dict[str, Any]:
        given = self.cleaned_data
        match given["goal"]:
            case "benefits":
                return {"benefits": [given[cell] for cell in self.NEEDS["benefits"]]}
            case "budget":
                return {"budget": given["budget"], "population": given["population"]}
            case "share":
                return {"poor_share": given["share"] / 100}
        return {}
