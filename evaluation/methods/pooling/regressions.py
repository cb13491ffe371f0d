"""Reduce household rows to sites, whose errors borrow from each other where a site's own are unsure."""

from dataclasses import replace

import numpy as np

from core.errors import InputError
from core.wording import listed, number
from evaluation.methods.baselines import CLUSTER_BASELINE_NOTE
from evaluation.methods.codes import rows_in_order
from evaluation.methods.pooling.site_fit import Households, SiteFit, fit_site
from evaluation.methods.pooling.sites import Sites

FEW_DEGREES = 30
PRIOR_DEGREES = 10
# A site shares its noise wholly up to the first number of events, and not at all from the second.
FEW_EVENTS = (20, 40)
# Likewise for how many times as common its events are as in the others, which it is then plainly unlike.
FAR_COMMONER = (3, 5)
# The most that the mean event may be of the smallest. Amounts, such as profits, have each site's own scale.
LIKE_SIZE = 3
# Ratios between the sites' residual sds: one is worth a note, the other stops the analysis to ask.
DIFFERENT_SCALES = 4
WILDLY_DIFFERENT = 10
NO_NOISE = (
    "the outcome shows no variation within the treated and control groups, so the effect has no error to "
    "weigh it by."
)


def reduce_sites(
    households: Households,
    codes: np.ndarray,
    names: list[str],
    *,
    robust: bool,
    standardise: bool = False,
    same_units: bool = False,
) -> tuple[Sites, list[str]]:
    """The sites, and notes on them. `robust` errors are always used with clusters or weights."""
    order = rows_in_order(codes, len(names))
    own: dict[str, SiteFit] = {}
    faults = {}
    for name, rows in zip(names, np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=True):
        try:
            own[name] = fit_site(households.take(rows), robust, standardise)
        except InputError as error:
            faults[name] = str(error)
    scarcity = np.zeros(len(names)) if standardise else _scarcity(households.outcome, codes, len(names))
    shared = _sharing_noise(own, dict(zip(names, scarcity, strict=True)))
    faults |= {name: NO_NOISE for name, fit in (own | shared).items() if not fit.varies}
    if faults:
        raise _unusable(faults, names)

    same_units = same_units or bool(np.isin(households.outcome, (0, 1)).all())
    notes = [] if standardise or same_units else _ask_about_units(own)
    if shared:
        notes.append(
            f"With under {FEW_EVENTS[1]} events each, {listed(list(shared))} lean on one level of noise, so "
            "their errors follow their sizes more than their own events."
        )
    if adjusted := [name for name, fit in own.items() if fit.with_cluster_baseline]:
        where = "" if len(adjusted) == len(names) else f" That is so only in {listed(adjusted)}."
        notes.append(CLUSTER_BASELINE_NOTE + where)
    fits = list((own | shared).values())
    variances = np.array([fit.residual_variance for fit in fits])
    degrees = np.array([fit.residual_df for fit in fits])
    covariances = np.array([fit.covariance for fit in fits])
    if households.clusters is None:
        covariances *= (_steadied(variances, degrees) / variances)[:, None, None]
    else:
        # With clusters, what sites have in common is the variance of one cluster's mean.
        control, treated = np.array([fit.group_sizes for fit in fits]).T[..., None, None]
        share = 1 / control + 1 / treated
        covariances = _steadied(covariances / share, control + treated - 2) * share
    sites = Sites(
        names=names,
        coefficients=np.array([fit.coefficients for fit in fits]),
        covariances=covariances,
        predictors=np.empty((len(names), 0)),
    )
    return sites, notes


def _unusable(faults: dict[str, str], names: list[str]) -> InputError:
    first, *others = unusable = [name for name in names if name in faults]
    usable = len(names) - len(unusable)
    more = f" Nor can {listed(others)} be used." if others and usable else ""
    way_out = f" To go on without: --without {','.join(unusable)}" if usable > 1 else ""
    return InputError(f"Site {first}: {faults[first]}{more}{way_out}")


def _scarcity(outcome: np.ndarray, codes: np.ndarray, sites: int) -> np.ndarray:
    """How far each site's noise is to be shared, from 0 to 1, by degrees so that no one event decides it.

    Where most rows have one value, as for yes and no or a low count, any other value is an event.
    """
    middle = len(outcome) // 2
    sizes = np.abs(outcome - np.partition(outcome, middle)[middle])
    is_event = sizes > 0
    if not 0 < is_event.sum() <= middle or sizes[is_event].mean() > LIKE_SIZE * sizes[is_event].min():
        return np.zeros(sites)
    events, rows = np.bincount(codes, is_event), np.bincount(codes)
    few = np.interp(events, FEW_EVENTS, (1, 0))
    if not few.any():
        return few
    expected = rows * (few @ events) / (few @ rows)
    return few * np.interp(events / (expected + 1), FAR_COMMONER, (1, 0))


def _sharing_noise(fits: dict[str, SiteFit], scarcity: dict[str, float]) -> dict[str, SiteFit]:
    """Move the sites with few events toward their mean noise for one row.

    An event more raises a site's error as it moves its estimate. Weighed by their own errors, the sites
    with fewest events, and so the smallest effects, would count most.
    """
    fits = {name: fit for name, fit in fits.items() if scarcity[name]}
    if len(fits) < 2 or not any(fit.varies for fit in fits.values()):
        return {}
    own = [(fit.covariance[0, 0] / fit.unscaled[0, 0], fit.residual_variance) for fit in fits.values()]
    weights = [scarcity[name] * fit.residual_df for name, fit in fits.items()]
    noise, variance = np.average(own, axis=0, weights=weights)
    return {
        name: replace(
            fit,
            covariance=fit.covariance + scarcity[name] * (noise * fit.unscaled - fit.covariance),
            residual_variance=fit.residual_variance + scarcity[name] * (variance - fit.residual_variance),
            varies=True,
        )
        for name, fit in fits.items()
    }


def _steadied(variances: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Shrink small sites' variances toward the mean, or their noise would pass for precision and spread."""
    shrunk = (degrees * variances + PRIOR_DEGREES * variances.mean(axis=0)) / (degrees + PRIOR_DEGREES)
    return np.where(degrees < FEW_DEGREES, shrunk, variances)


def _ask_about_units(fits: dict[str, SiteFit]) -> list[str]:
    variances = {
        name: fit.residual_variance
        for name, fit in fits.items()
        if fit.varies and fit.residual_df >= PRIOR_DEGREES
    }
    if not variances:
        return []
    least, most = min(variances, key=variances.__getitem__), max(variances, key=variances.__getitem__)
    ratio = np.sqrt(variances[most] / variances[least])
    question = (
        f"The outcome varies {number(ratio, 2)} times as much in {most} as in {least}. "
        "Are the sites in different currencies or units? If so, standardise them (--standardise)."
    )
    if ratio > WILDLY_DIFFERENT:
        raise InputError(
            f"{question} If not, confirm that they share their units (--same-units).", "standardise"
        )
    return [question] if ratio > DIFFERENT_SCALES else []
