"""Pictures of one poverty line: its likelihoods, who gets which score, and what each cut-off does."""

from core.charts import Chart, encodings
from core.wording import percent
from scorecard.charts import parts
from scorecard.methods.card import Line
from scorecard.methods.cutoffs import NOBODY, CutoffTable
from scorecard.methods.fields import SCORES

_FIVE_POINT_BANDS = [range(low, low + 5 + (low == 95)) for low in range(0, 100, 5)]


def likelihood_chart(line: Line, with_table: bool = True) -> Chart:
    bands = sorted(line.bands, key=lambda band: band.level)
    shading = [
        {
            "data": encodings.data(
                ["score", "low", "high"], zip(range(SCORES), band.low, band.high, strict=True)
            ),
            "mark": {"type": "area", "opacity": 0.16},
            "encoding": {"y": encodings.share("low", "Likelihood", whole=True), "y2": {"field": "high"}},
        }
        for band in bands
    ]
    curve = {
        "data": encodings.data(["score", "likelihood"], enumerate(line.likelihoods)),
        "mark": {"type": "line", "strokeWidth": 2},
        "encoding": {"y": encodings.share("likelihood", "Likelihood", whole=True)},
    }
    levels = [f"{band.level:.0%}" for band in bands]
    rows = [
        [score, percent(likelihood, 1)]
        + [f"{percent(band.low[score], 1)} to {percent(band.high[score], 1)}" for band in bands]
        for score, likelihood in enumerate(line.likelihoods)
    ]
    caption = "The chance that a household with each score is poor."
    return Chart(
        "Likelihood by score",
        {"layer": [*shading, curve], "encoding": {"x": parts.score()}},
        ["Score", "Likelihood", *(f"{level} interval" for level in levels)],
        rows if with_table else [],
        f"{caption} From dark to light, the bands are {', '.join(levels)} intervals." if bands else caption,
    )


def distribution_chart(line: Line) -> Chart | None:
    groups = {"Non-poor": line.non_poor_scores or (), "Poor": line.poor_scores or ()}
    if not all(map(sum, groups.values())):
        return None
    shares = {
        name: [sum(scores[band.start : band.stop]) / sum(scores) for band in _FIVE_POINT_BANDS]
        for name, scores in groups.items()
    }
    points = [
        (name, band.start + 2.5, share)
        for name, own in shares.items()
        for band, share in zip(_FIVE_POINT_BANDS, own, strict=True)
    ]
    spec = {
        "data": encodings.data(["series", "score", "share"], points),
        "mark": {"type": "line", "interpolate": "monotone"},
        "encoding": {
            "x": parts.score(),
            "y": encodings.share("share", "Share of the group"),
            **parts.series([*groups]),
        },
    }
    rows = [
        [f"{band[0]}–{band[-1]}", *(percent(own[place], 1) for own in shares.values())]
        for place, band in enumerate(_FIVE_POINT_BANDS)
    ]
    caption = "In five-point bands. The less the two overlap, the better the card tells them apart."
    return Chart("Scores of poor and non-poor households", spec, ["Score", *groups], rows, caption)


def cutoff_chart(table: CutoffTable, chosen: int) -> Chart:
    fields = {
        "Share of the poor reached": "poverty_accuracy",
        "Poor among the served": "poor_among_targeted",
        "Share of all served": "targeted",
    }
    points = [(name, row.cutoff, getattr(row, field)) for name, field in fields.items() for row in table.rows]
    curves = {
        "data": encodings.data(["series", "score", "share"], points),
        "mark": "line",
        "encoding": {
            "x": parts.score(title="Cut-off"),
            "y": encodings.share("share", None, whole=True),
            **parts.series([*fields], stacked=True),
        },
    }
    layers = [curves] if chosen == NOBODY else [curves, encodings.marker("x", chosen)]
    caption = "A higher cut-off reaches more of the poor, and takes in more who are not."
    return Chart("The trade-off", {"layer": layers}, caption=caption)
