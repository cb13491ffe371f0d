"""Choosing between arms, as a kind of analysis."""

from typing import TYPE_CHECKING

from rest_framework import serializers

from core.errors import InputError
from core.options import NumberField, NumbersField, PairsField
from core.progress import Progress
from evaluation.kinds.base import (
    MAIN,
    OF_THE_RUN,
    Kind,
    TableOptions,
    TableRole,
    Tables,
    Values,
    baseline_column,
    better_field,
    cluster_column,
    column,
    control_field,
    weight_column,
    without,
)
from evaluation.reports.structure import Block, Figure, Section, Table

if TYPE_CHECKING:
    from evaluation.methods.arms.fit import Arms


class ArmsOptions(TableOptions):
    arm = column("Arm", "The column that names each row's arm.", required=True)
    outcome = column("Outcome", "A number, or yes and no.", required=True, numeric=True)
    control = control_field(
        "The arm that effects are measured against. One called control is found by itself."
    )
    better = better_field()
    block = column("Block", "The strata within which arms were assigned.", group="The design")
    cluster = cluster_column()
    baseline = baseline_column()
    cost = PairsField(
        child=NumberField(),
        required=False,
        label="Costs",
        help_text="What each arm costs for one household.",
        style={"metavar": "ARM=NUMBER", "placeholder": "cash=120", "group": "The decision"},
    )
    value = NumberField(
        default=1.0,
        label="Value of one unit",
        help_text="What one unit of the outcome is worth, in the money of the costs.",
        style={"metavar": "NUMBER"},
    )
    margin = NumberField(
        default=0.0,
        min_value=0,
        help_text="The least gain over the control that matters, in the outcome's units.",
        style={"metavar": "NUMBER"},
    )
    weight = weight_column()
    sigma = NumberField(
        required=False,
        label="Known sigma",
        help_text="The outcome's sd within an arm. By default each arm's is estimated.",
        style={"metavar": "NUMBER", "advanced": True},
    )
    prior_mean = NumbersField(
        2,
        required=False,
        label="Your prior on each arm's mean",
        help_text="The mean and sd of a normal, in the outcome's units. By default it is flat.",
        style={"prior": True, "metavar": "MEAN,SD", "placeholder": "mean, sd"},
    )
    shrink = serializers.BooleanField(
        default=False,
        label="Shrink the arms toward one another",
        help_text="Among many similar arms, this keeps a lucky one from looking better than it is.",
        style={"prior": True},
    )


def _settings(options: Values) -> Values:
    """The options as `arms` takes them."""
    return without(options, "where", "cost") | {"costs": options.get("cost")}


class ArmsKind(Kind):
    name = "arms"
    title = "Choosing between arms"
    summary = "Which variant of a programme to keep, and what you risk by choosing it."
    options = ArmsOptions
    tables = {MAIN: TableRole("Table", "A row for each household or person, with its arm and outcome.")}
    learns_from = ("arms",)

    def run(self, tables: Tables, options: Values, progress: Progress) -> "Arms":
        from evaluation.methods.arms.fit import arms

        return arms(tables[MAIN], progress=progress, **_settings(options))

    def priors(self, tables: Tables, options: Values) -> list[Block]:
        from evaluation.methods.arms.fit import prepare
        from evaluation.reports.charts import prior_chart

        model, _ = prepare(tables[MAIN], **without(_settings(options), "better", *OF_THE_RUN))
        subject = "The arms' common mean" if options["shrink"] else "Each arm's mean"
        blocks: list[Block] = [f"{subject} has a flat prior: every value is as likely as any other."]
        if model.prior:
            marked = "Triangles mark the arms' own means."
            blocks = [prior_chart(subject, model.prior, model.data.means.tolist(), marked)]
        if model.spread:
            blocks.append(prior_chart("The spread between arms", model.spread))
        return blocks

    def prior_from(self, earlier: Values) -> Values:
        """A normal as wide as the earlier arms' means and their uncertainty together."""
        try:
            means = [earlier["estimates"][f"arm[{name}]"] for name in earlier["p_best"]]
            centre = sum(arm["mean"] for arm in means) / len(means)
            variance = sum((arm["mean"] - centre) ** 2 + arm["sd"] ** 2 for arm in means) / (len(means) - 1)
        except (KeyError, TypeError, ArithmeticError):
            raise InputError("The earlier result is not one of choosing between arms.") from None
        return {"prior_mean": [centre, variance**0.5]}

    def headline(self, result: "Arms", options: Values) -> list[str]:
        from evaluation.reports import arms

        return arms.headline(result, self.outcome(options))

    def figures(self, result: "Arms") -> list[Figure]:
        from evaluation.reports import arms

        return arms.figures(result)

    def key_tables(self, result: "Arms") -> list[Table]:
        from evaluation.reports import arms

        return arms.decision_tables(result)

    def sections(self, result: "Arms", options: Values) -> list[Section]:
        from evaluation.reports import arms

        return arms.sections(result, self.outcome(options))
