"""What a reader should know beside the numbers."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from core.wording import beside, chance
from evaluation.methods.bayes.posterior import Estimate
from evaluation.methods.codes import renumber
from evaluation.methods.did.belief import Belief
from evaluation.methods.did.models import Fit, in_percent
from evaluation.methods.did.observations import Observations
from evaluation.methods.did.trends import Trends
from evaluation.methods.did.updating import surprise
from evaluation.methods.robust import FEW_CLUSTERS

CONTRADICTED = 0.05
# Treated clusters whose shares of later rows differ by this much, and beyond chance, may have started apart.
UNEVEN_SHARES, UNEVEN_P = 0.15, 0.001


def notes_on(
    fit: Fit, plain: bool, belief: Belief, default: Estimate | None, trends: Trends | None
) -> Iterator[str]:
    if fit.data.reading:
        yield fit.data.reading
    yield from _on_errors(fit, plain)
    yield from _on_uneven_starts(fit.data)
    if trends and trends.diverging:
        yield (
            f"The groups were already moving apart before the programme (p = {trends.p_value:.2g}), "
            "so part of this estimate may be that trend."
        )
    if fit.model == "linear" and np.any(fit.data.exposure != 1):
        yield "The outcome was divided by the exposure, so the impact is per unit of exposure."
    if fit.panel and fit.panel.complete.sum() > 2 * round(
        fit.panel.comparison.count + fit.panel.treated.count
    ):
        yield "Each unit's counts were summed over its rows before, and over its rows after."
    if default is None:
        return
    ends, sign = np.array(default.ends), ""
    if fit.model == "poisson":
        ends, sign = in_percent(ends), "%"
    low, median, high = (beside(end, float(np.ptp(ends)) / 2) + sign for end in ends.tolist())
    yield (
        f"With the default prior the impact is {median} ({low} to {high}), and the chance of benefit is "
        f"{chance(default.p_benefit)}."
    )
    if belief.rules_out_harm:
        yield "This prior rules out harm, so its chance of benefit is assumed, not found."
    if surprise(belief.curve, fit.likelihood(plain)) < CONTRADICTED:
        yield "The data contradict the prior: it makes an estimate this far out unlikely. Prefer the default."


def _on_uneven_starts(data: Observations) -> Iterator[str]:
    """With no column for the round, this is the only trace of a staggered start among clusters."""
    if data.periods is not None or data.clusters is None:
        return
    clusters, count = renumber(data.clusters[data.treated])
    post = data.post[data.treated]
    rows, overall = np.bincount(clusters), post.mean()
    shares = np.bincount(clusters, post) / rows
    if np.ptp(shares) < UNEVEN_SHARES:
        return
    unevenness = rows @ (shares - overall) ** 2 / (overall * (1 - overall))
    if not np.ptp(rows) or chdtrc(count - 1, unevenness) < UNEVEN_P:
        yield (
            f"Treated clusters have from {shares.min():.0%} to {shares.max():.0%} of their rows after the "
            "programme. If they started at different times, this estimate lumps a staggered start together "
            "and is wrong: name the round column as the period."
        )


def _on_errors(fit: Fit, plain: bool) -> Iterator[str]:
    classical, honest, noun = fit.classical, fit.classical.honest, fit.data.clustered_by
    fewest = int(fit.data.clusters_by_cell.min())
    if plain:
        if honest is None:
            yield (
                f"A group has only one {noun}, so this interval is not honest: it ignores that {noun}'s own "
                "luck."
            )
        elif honest.se > 1.25 * fit.likelihood(plain).se:
            yield (
                f"The data vary more than the plain model allows: the honest interval, the default, is about "
                f"{honest.se / fit.likelihood(plain).se:.1f} times as wide as this one."
            )
    elif fewest < FEW_CLUSTERS and honest:
        yield (
            f"A group has only {fewest} {noun}s, so the interval rests on {honest.df:.1f} degrees of freedom."
        )
    elif classical.pearson and classical.df and chdtrc(classical.df, classical.pearson) < 0.01:
        yield (
            f"The counts vary {classical.pearson / classical.df:.1f} times as much as Poisson counts do. "
            "The interval allows for that; the plain error does not."
        )
    if noun != "cluster" and not plain:
        yield (
            f"Errors treat each {noun} as independent. If whole villages were assigned, name that column as "
            "the cluster."
        )
