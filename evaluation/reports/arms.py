"""The report on a choice between arms."""

from core.wording import beside, chance, number
from evaluation.methods.arms.decision import Decision
from evaluation.methods.arms.fit import Arms
from evaluation.reports import charts
from evaluation.reports.phrases import (
    estimate_figure,
    interval_name,
    named_interval,
    shown,
)
from evaluation.reports.structure import Block, Figure, Section, Table


def _challenger(result: Arms) -> str:
    """The arm, other than the control, that risks least."""
    return min(result.decision.p_beats_control, key=result.decision.expected_loss.__getitem__)


def headline(result: Arms, outcome: str) -> list[str]:
    arm = _challenger(result)
    effect = result.estimates[f"effect[{arm}]"]
    return [
        result.recommendation,
        f"Against {result.control}, the effect of {arm} on {outcome} is {shown(effect)} "
        f"({named_interval(effect, result.level)}), and the chance of benefit is {chance(effect.p_benefit)}.",
    ]


def figures(result: Arms) -> list[Figure]:
    decision, arm = result.decision, _challenger(result)
    effect = result.estimates[f"effect[{arm}]"]
    leader = f"{decision.safest} is best with chance {chance(decision.p_best[decision.safest])}"
    return [
        Figure("Recommendation", decision.choice or "Too close to call", leader),
        estimate_figure(f"{arm} against {result.control}", effect, result.level),
    ]


def decision_tables(result: Arms) -> list[Table]:
    if result.before_cost is None:
        return [_decision_table("The choice", result, result.decision, net=False)]
    return [
        _decision_table("The choice, net of cost", result, result.decision, net=True),
        _decision_table("The choice, before cost", result, result.before_cost, net=False),
    ]


def _decision_table(title: str, result: Arms, decision: Decision, *, net: bool) -> Table:
    largest = max(decision.expected_loss.values())
    columns = {
        "Chance of being best": {name: chance(share) for name, share in decision.p_best.items()},
        "Expected loss": {name: beside(loss, largest / 10) for name, loss in decision.expected_loss.items()},
        "Beats the control": {name: chance(share) for name, share in decision.p_beats_control.items()},
    }
    if result.terms.margin:
        columns[f"By more than {result.terms.margin:g}"] = {
            name: chance(share) for name, share in decision.p_beats_margin.items()
        }
    if net:
        columns["Cost"] = {name: number(cost) for name, cost in result.terms.costs.items()}
    ranked = sorted(decision.expected_loss, key=decision.expected_loss.__getitem__)
    rows = [[name, *(column.get(name, "") for column in columns.values())] for name in ranked]
    units = f"money, at {result.terms.value:g} for one unit of the outcome" if net else "the outcome's units"
    caption = f"Expected loss is how far an arm is likely to fall short of the best one, in {units}."
    return Table(title, ["Arm", *columns], rows, caption)


def sections(result: Arms, outcome: str) -> list[Section]:
    names = result.data.names
    ranked = dict(sorted(result.decision.p_best.items(), key=lambda pair: -pair[1]))
    title = "Chance of being best, net of cost" if result.terms.costs else "Chance of being best"
    choice: list[Block] = [charts.share_chart(title, ranked, ["Arm", "Chance"]), *decision_tables(result)]
    effects = {name: result.estimates[f"effect[{name}]"].ends for name in names if name != result.control}
    means = {name: result.estimates[f"arm[{name}]"].ends for name in names}
    level, within = (
        result.level,
        f"Medians with {interval_name(result.level)}s. A {result.better} outcome is better.",
    )
    estimates: list[Block] = [
        charts.interval_chart(
            f"Effect against {result.control}", effects, "Arm", f"Effect on {outcome}", level, within
        ),
        charts.interval_chart("Each arm's mean", means, "Arm", outcome, level, within, zero=False),
        _sizes(result),
    ]
    # Between two free arms, the choice only repeats the chance of benefit.
    plain = len(names) == 2 and not (result.terms.costs or result.terms.margin)
    return [Section("Which arm to keep", choice, technical=plain), Section("How the arms compare", estimates)]


def _sizes(result: Arms) -> Table:
    data = result.data
    counts = {"Rows": data.rows} if data.clusters is None else {"Rows": data.rows, "Clusters": data.clusters}
    rows = [
        [name, *(f"{count:,}" for count in own)]
        for name, *own in zip(data.names, *counts.values(), strict=True)
    ]
    unit = "row" if data.clusters is None else "cluster"
    errors = "the given sigma" if data.degrees is None else f"robust ({data.errors}) errors by {unit}"
    return Table("The size of each arm", ["Arm", *counts], rows, f"Intervals rest on {errors}.")
