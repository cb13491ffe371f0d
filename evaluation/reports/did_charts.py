"""The charts of a difference in differences."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from core.charts import Chart, encodings
from core.charts.theme import GREY, ORANGE, TEAL
from core.wording import number
from evaluation.methods.bayes.curve import Curve, middles
from evaluation.methods.did.belief import Belief
from evaluation.methods.did.fit import Impact
from evaluation.methods.did.models import SCALES, Fit
from evaluation.methods.did.trends import Trends
from evaluation.reports import charts
from evaluation.reports.structure import Block

OTHERWISE = "Treated, without the programme"
COLOURS = {"Treated": TEAL, "Comparison": ORANGE, OTHERWISE: GREY}


def _paths_chart(
    title: str, rounds: Sequence[str], paths: Mapping[str, Sequence[float]], axis: str, caption: str
) -> Chart:
    values = [
        {"group": group, "round": name, "mean": mean}
        for group, means in reversed(list(paths.items()))
        for name, mean in zip(rounds, charts.rounded(means), strict=True)
    ]
    colours = [COLOURS[group] for group in paths]
    dashed = {"condition": {"test": {"field": "group", "equal": OTHERWISE}, "value": [5, 4]}, "value": [1, 0]}
    spec: dict[str, Any] = {
        "height": 260,
        "data": {"values": values},
        "encoding": {
            "x": {
                "field": "round",
                "sort": None,
                "title": None,
                "scale": {"type": "point", "padding": 0.25},
                "axis": {"labelAngle": 0, "labelOverlap": True},
            },
            "y": encodings.amount("mean", axis, scale={"zero": False, "padding": 12}, axis={"tickCount": 5}),
            "color": {"field": "group", "scale": {"domain": list(paths), "range": colours}},
        },
        "layer": [
            {"mark": {"type": "line", "strokeWidth": 2.5}, "encoding": {"strokeDash": dashed}},
            {
                "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
                "encoding": {"tooltip": [{"field": "group"}, {"field": "mean", "format": ".3~r"}]},
            },
        ],
    }
    rows = [[name, *map(number, means)] for name, *means in zip(rounds, *paths.values(), strict=True)]
    return Chart(title, spec, ["Round", *paths], rows, caption)


def four_means(fit: Fit, outcome: str) -> Chart:
    means = fit.means.tolist()
    paths = {"Treated": means[2:], "Comparison": means[:2], OTHERWISE: [means[2], fit.counterfactual]}
    per_exposure = not fit.panel and np.any(fit.data.exposure != 1)
    alike = "percentage" if fit.model == "poisson" else "amount"
    caption = (
        f"The dashed path changes by the same {alike} as the comparison group"
        f"{', after allowing for the covariates' if fit.data.covariate_names else ''}. "
        "The gap above or below its end is the impact."
    )
    axis = f"{outcome}, per unit of exposure" if per_exposure else outcome
    return _paths_chart("The four means", ["Before", "After"], paths, axis, caption)


def trend_charts(trends: Trends, title: str, outcome: str, in_logs: bool, level: float) -> list[Block]:
    names = [f"{each.name} (after)" if each.post else each.name for each in trends.rounds]
    paths = {
        "Treated": [each.treated for each in trends.rounds],
        "Comparison": [each.comparison for each in trends.rounds],
    }
    if trends.p_value is None:
        finding = (
            "Earlier trends cannot be tested: that takes two rounds before the programme, and several "
            "clusters."
        )
    elif trends.diverging:
        finding = f"The groups were already moving apart before the programme (p = {trends.p_value:.2g})."
    else:
        finding = (
            f"There is no clear sign that the groups were moving apart beforehand (p = {trends.p_value:.2g})."
        )
    blocks: list[Block] = [_paths_chart(title, names, paths, outcome, finding)]
    gaps = {
        name: [each.low, each.gap, each.high]
        for name, each in zip(names, trends.rounds, strict=True)
        if each.low is not None and each.gap is not None and each.high is not None
    }
    if gaps:
        axis = "Log of the groups' ratio" if in_logs else "Treated less comparison"
        blocks.append(
            charts.interval_chart("The gap, against the last round before", gaps, "Round", axis, level)
        )
    return blocks


def _density(curve: Curve, low: float, high: float) -> charts.Outline:
    edges = np.linspace(low, high, charts.CURVE_POINTS + 1)
    return middles(edges), np.diff(curve.below(edges)) / np.diff(edges)


def _span(curve: Curve, tail: float) -> np.ndarray:
    low, high = curve.quantile(np.array([tail, 1 - tail]))
    return np.array([low, high]) + np.array([-0.05, 0.05]) * max(high - low, 1e-12)


def prior_alone(belief: Belief) -> Chart:
    prior = belief.curve
    low, high = prior.quantile(np.array([0.05, 0.95]))
    caption = (
        f"Before seeing the data, you would be 90% sure that it lies between {number(low)} and "
        f"{number(high)}."
    )
    axis = f"Impact, {SCALES[belief.model]}"
    return charts.density_chart(
        "The impact", {"Prior": _density(prior, *_span(prior, 0.005))}, axis, caption=caption
    )


def prior_and_posterior(result: Impact) -> Chart:
    curves = {"Posterior": charts.density(result.draws["impact"])}
    shown = {"Prior": result.belief.curve}
    spans = [curves["Posterior"][0][[0, -1]]]
    caption = f"The prior is {result.priors['impact']}."
    if result.belief.informative:
        shown["Posterior with the default prior"] = result.default_curve
        spans += [_span(result.default_curve, 0.005)]
        # A prior much wider than the data is drawn only where they are.
        if np.ptp(prior_span := _span(result.belief.curve, 0.02)) < 4 * np.ptp(spans[-1]):
            spans.append(prior_span)
    else:
        caption += " It is nearly flat here, so the data decide."
    if result.belief.history:
        caption += f" It is multiplied by {result.priors['history']}."
    curves |= {name: _density(curve, np.min(spans), np.max(spans)) for name, curve in shown.items()}
    return charts.density_chart("The impact", curves, f"Impact, {SCALES[result.fit.model]}", caption=caption)
