"""The report on a difference in differences."""

from core.wording import beside, chance, number
from evaluation.methods.bayes.posterior import Estimate
from evaluation.methods.did.belief import Belief
from evaluation.methods.did.comparison import Method
from evaluation.methods.did.fit import Impact
from evaluation.methods.did.models import SCALES, in_percent
from evaluation.methods.did.observations import CELLS
from evaluation.reports import charts, did_charts
from evaluation.reports.phrases import (
    interval,
    interval_name,
    p_value,
    shown,
    verdict,
)
from evaluation.reports.posteriors import priors_table
from evaluation.reports.structure import Block, Figure, Section, Table

UNITS = {"poisson": "Percent", "skellam": "Counts for each unit", "linear": "The outcome's units"}
RATIOS_OR_DIFFERENCES = (
    "Poisson assumes that, without the programme, both groups would have changed by the same percentage. "
    "Skellam and the linear model assume that they would have changed by the same amount. When the groups "
    "start at different levels both cannot hold, so the methods can disagree, even in sign. Earlier rounds "
    "are the best guide to which is right."
)


def _size(result: Impact) -> tuple[str, str]:
    """The impact and its interval; for Poisson, in percent."""
    if result.fit.model != "poisson":
        return shown(result.estimates["impact"]), interval(result.estimates["impact"])
    percent: Estimate = result.estimates["percent"]
    return f"{shown(percent)}%", f"{shown(percent, percent.low)}% to {shown(percent, percent.high)}%"


def headline(result: Impact, outcome: str) -> list[str]:
    impact, (size, between) = result.estimates["impact"], _size(result)
    opening = (
        "The prior assumes that the programme can only help"
        if result.belief.rules_out_harm
        else verdict(impact.p_benefit)
    )
    benefit = (
        "" if result.belief.rules_out_harm else f", and the chance of benefit is {chance(impact.p_benefit)}"
    )
    return [
        f"{opening}: it changed {outcome} by {size} ({interval_name(result.level)} {between}){benefit}.",
        f"The treated group ended at {number(result.fit.means[3])}; had it moved like the comparison group, "
        f"it would have ended at {number(result.fit.counterfactual)}.",
    ]


def figures(result: Impact) -> list[Figure]:
    size, between = _size(result)
    benefit = "Assumed" if result.belief.rules_out_harm else chance(result.estimates["impact"].p_benefit)
    return [
        Figure("Impact", size, f"{interval_name(result.level)} {between}"),
        Figure("Chance of benefit", benefit, f"where a {result.better} outcome is better"),
    ]


def prior_blocks(belief: Belief) -> list[Block]:
    return [did_charts.prior_alone(belief), priors_table(belief.in_words())]


def sections(result: Impact, outcome: str) -> list[Section]:
    found = [Section("What happened", [did_charts.four_means(result.fit, outcome)])]
    if result.trends and len(result.trends.rounds) > 2:
        in_logs = result.fit.model == "poisson"
        found.append(
            Section(
                "Earlier trends",
                did_charts.trend_charts(result.trends, "Means by round", outcome, in_logs, result.level),
            )
        )
    return [
        *found,
        Section("Prior against posterior", [did_charts.prior_and_posterior(result)]),
        Section("The methods side by side", _side_by_side(result)),
        Section("Classical fit", [*classical_tables(result), _cells(result)], technical=True),
    ]


def _on_own_scale(method: Method) -> list[float]:
    ends = [method.low or 0.0, method.estimate or 0.0, method.high or 0.0]
    return in_percent(ends).tolist() if method.model == "poisson" else ends


def _side_by_side(result: Impact) -> list[Block]:
    blocks: list[Block] = [
        "Each method on the same rows, with the default prior. Plain methods trust the model's own "
        "variance; the others measure it, and are the ones to believe."
    ]
    fitted = [model for model in UNITS if any(m.model == model and not m.problem for m in result.methods)]
    if "poisson" in fitted and len(fitted) > 1:
        blocks.append(RATIOS_OR_DIFFERENCES)
    for model in fitted:
        own = [method for method in result.methods if method.model == model and not method.problem]
        ends = {method.name: _on_own_scale(method) for method in own}
        blocks.append(charts.interval_chart(model.capitalize(), ends, "Method", UNITS[model], result.level))
    # For an outcome that is no count, it goes without saying that the count models do not fit.
    if "poisson" in fitted or "skellam" in fitted:
        blocks += [
            f"{method.model.capitalize()} is not shown in full. {method.problem}"
            for method in result.methods
            if method.problem
        ]
    return blocks


def classical_tables(result: Impact) -> list[Table]:
    fit, classical = result.fit, result.fit.classical.to_json()
    rows = [
        [
            term["name"],
            *(
                beside(term[key], term["se"] / 10) if term[key] is not None else "–"
                for key in ("estimate", "se", "robust_se")
            ),
        ]
        for term in classical["coefficients"]
    ]
    caption = f"Estimates are {SCALES[fit.model]}."
    if honest := fit.classical.honest:
        caption += (
            f" Robust errors are by {fit.data.clustered_by} ({honest.clusters:,} in all). The default "
            f"interval uses the {honest.method} error, {number(honest.se)}, with {honest.df:,.1f} degrees "
            "of freedom."
        )
    tables = [
        Table("Classical estimates", ["Term", "Estimate", "Plain error", "Robust error"], rows, caption)
    ]
    if "dispersion" in classical:
        tests = [
            [
                name.capitalize(),
                f"{classical[name]:,.2f}",
                f"{classical['df']:,}",
                p_value(classical[f"{name}_p"]),
            ]
            for name in ("deviance", "pearson")
        ]
        caption = f"Pearson dispersion is {classical['dispersion']:.2f}; Poisson counts have 1."
        tables.append(
            Table(
                "Tests of the Poisson fit", ["Test", "Statistic", "Degrees of freedom", "p"], tests, caption
            )
        )
    return tables


def _cells(result: Impact) -> Table:
    fit = result.fit
    rows = [
        [cell.capitalize(), number(mean, 4), f"{count:,}"]
        for cell, mean, count in zip(CELLS, fit.means, fit.data.clusters_by_cell, strict=True)
    ]
    return Table("The four cells", ["Cell", "Observed mean", f"{fit.data.clustered_by.capitalize()}s"], rows)
