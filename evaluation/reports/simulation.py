"""The report on a simulation study."""

from typing import Any

from core.charts import Chart, encodings
from core.limits import SIMULATED_UNITS
from core.wording import number, percent
from evaluation.methods.did.models import SCALES
from evaluation.methods.simulation.estimators import ARMS, DEFAULT
from evaluation.methods.simulation.power import Size, power_curve
from evaluation.methods.simulation.study import Performance, Simulation
from evaluation.reports.charts import DASHED
from evaluation.reports.phrases import (
    interval_name,
)
from evaluation.reports.structure import Block, Figure, Report, Section, Table


def _default(result: Simulation) -> Performance:
    return next(row for row in result.results if row.estimator == DEFAULT)


def _own_size(result: Simulation) -> Size | None:
    design = result.plan.design
    own = round(design.units / design.clusters) if design.clusters else None
    return next((size for size in result.needed if size.per_cluster == own), None)


def _in_words(size: Size) -> str:
    if size.clusters is None:
        return f"{size.units:,} households"
    return f"{size.clusters:,} villages of {size.per_cluster:,} households"


def headline(result: Simulation) -> list[str]:
    plan, default, size = result.plan, _default(result), _own_size(result)
    covers = f"Its {interval_name(plan.level)} covered the truth in {percent(default.coverage)}."
    if not plan.design.impact:
        return [
            f"With no impact, the default method found one in {percent(default.power)} of studies.",
            covers,
        ]
    needed = (
        f"you need {_in_words(size)} in each group"
        if size
        else f"even {SIMULATED_UNITS:,} households a group are too few"
    )
    assumed = f"That assumes village shocks with an sd of {plan.design.shock:.3g}"
    if plan.design.randomised:
        assumed += f", and lasting village differences with one of {plan.design.village_sd:.3g}"
    return [
        f"For {plan.wanted_power:.0%} power to find an impact of {plan.design.impact:g}, {needed}.",
        *([f"{assumed}."] if plan.design.clusters else []),
        f"With your design, the default method found it in {percent(default.power)} of {default.fitted:,} "
        "simulated studies.",
        covers,
        *(["This impact is harm, while the informative priors expect a benefit."] if plan.harmful else []),
    ]


def tables(result: Simulation) -> list[Table]:
    sizes = [_sizes(result)] if result.needed else []
    return sizes + [table for impact in result.plan.impacts for table in _performance(result, impact)]


def report(result: Simulation, title: str) -> Report:
    plan, default, size = result.plan, _default(result), _own_size(result)
    found = "Power of your design" if plan.design.impact else "False findings"
    figures = [
        Figure(found, percent(default.power), f"in {default.fitted:,} simulated studies"),
        Figure("Coverage", percent(default.coverage), f"it should be {100 * plan.level:g}%"),
    ]
    if size:
        label = "Villages needed" if size.clusters else "Households needed"
        figures.insert(
            0,
            Figure(
                label, f"{size.clusters or size.units:,}", f"in each group, for {plan.wanted_power:.0%} power"
            ),
        )
    sections = [Section("How many you need", [_power_chart(result), _sizes(result)])] if result.needed else []
    for impact in plan.impacts:
        heading = f"When the impact is {impact:g}" if impact else "When there is no impact"
        blocks: list[Block] = [*_performance(result, impact)]
        if not impact and plan.belief:
            blocks.insert(
                0, "The priors are unchanged. This is their price: they find an impact that is not there."
            )
        sections.append(Section(heading, blocks))
    details = result.to_json()
    design = [
        [name.replace("_", " ").capitalize(), str(value)]
        for name, value in details["design"].items()
        if value is not None
    ]
    settings = [
        Table("Design", ["Setting", "Value"], design),
        Table("Priors", ["Estimator", "Prior"], list(details["priors"].items())),
    ]
    sections.append(Section("Design and priors", settings[: 2 if plan.belief else 1], technical=True))
    notes = []
    if default.fitted < plan.replications:
        notes.append(
            f"{plan.replications - default.fitted:,} studies could not be fitted, as when a cell is all "
            "zeros."
        )
    source = f"{plan.replications:,} simulated studies, seed {plan.seed}"
    return Report(title, headline(result), sections, figures, notes, source)


def _sizes(result: Simulation) -> Table:
    rows = [[_in_words(size), f"{2 * size.units:,}", percent(size.power)] for size in result.needed]
    caption = "From a formula. Simulate the size that you choose, to confirm it."
    return Table("The smallest study", ["In each group", "Households in all", "Power"], rows, caption)


def _performance(result: Simulation, impact: float) -> list[Table]:
    header = ["Estimator", "Bias", "Mean squared error", "Coverage", "Power" if impact else "False findings"]
    found = []
    for each in result.plan.estimators:
        own = [row for row in result.results if (row.impact, row.model) == (impact, each.model)]
        rows = [
            [
                row.estimator[0].upper() + row.estimator[1:],
                *("–" if value is None else number(value, 2) for value in (row.bias, row.mse)),
                percent(row.coverage),
                percent(row.power),
            ]
            for row in own
        ]
        method = (
            "Adjusted for the baseline" if each.model == ARMS else f"Difference in differences, {each.model}"
        )
        scale = SCALES["linear" if each.model == ARMS else each.model]
        found.append(Table(f"{method}: the truth is {own[0].truth:.3g} {scale}", header, rows))
    return found


def _power_chart(result: Simulation) -> Chart:
    plan = result.plan
    curve = power_curve(plan.design, plan.level, result.needed)
    axis = "Villages in each group" if plan.design.clusters else "Households in each group"
    values = [
        {
            "count": size.clusters or size.units,
            "power": round(size.power, 4),
            "size": f"{size.per_cluster} a village",
        }
        for size in curve
    ]
    encoding: dict[str, Any] = {
        "x": encodings.amount("count", axis, axis={"tickCount": 8}),
        "y": encodings.share("power", "Power", whole=True),
    }
    if plan.design.clusters:
        encoding["color"] = {"field": "size", "sort": None}
    layers = [
        {"data": {"values": values}, "mark": {"type": "line", "strokeWidth": 2}, "encoding": encoding},
        encodings.marker("y", plan.wanted_power, **DASHED),
    ]
    rows = [[_in_words(size), percent(size.power)] for size in curve[::4]]
    caption = "Power is the chance that the interval lies wholly on the right side of zero."
    return Chart("Power by size", {"layer": layers}, ["In each group", "Power"], rows, caption)
