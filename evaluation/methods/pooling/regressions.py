"""Reduce household rows to each site's least-squares coefficients and their covariance."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.errors import InputError
from core.wording import listed, number
from evaluation.methods.codes import units_by_group
from evaluation.methods.pooling.sites import Sites
from evaluation.methods.robust import NO_VARIATION, jackknife, least_squares

FEW_DEGREES = 30
PRIOR_DEGREES = 10
# Ratios between the sites' residual sds: one is worth a note, the other stops the analysis to ask.
DIFFERENT_SCALES = 4
WILDLY_DIFFERENT = 10


@dataclass(frozen=True)
class Households:
    outcome: np.ndarray
    treated: np.ndarray
    baseline: np.ndarray | None = None
    clusters: np.ndarray | None = None
    weights: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self, **{name: column[rows] for name, column in vars(self).items() if column is not None}
        )


@dataclass(frozen=True)
class SiteFit:
    coefficients: np.ndarray
    covariance: np.ndarray
    residual_variance: float
    residual_df: int
    group_sizes: list[int]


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
    order = np.argsort(codes.astype(np.int16), kind="stable")
    fits, faults = [], {}
    for name, rows in zip(names, np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=True):
        try:
            fits.append(_fit_site(households.take(rows), robust, standardise))
        except InputError as error:
            faults[name] = error
    if faults:
        first, *others = faults
        more = f" Nor can {listed(others)} be used." if others and fits else ""
        way_out = f" To go on without: --without {','.join(list(faults)[:20])}" if len(fits) > 1 else ""
        raise InputError(f"Site {first}: {faults[first]}{more}{way_out}")

    variances = np.array([fit.residual_variance for fit in fits])
    degrees = np.array([fit.residual_df for fit in fits])
    notes = [] if standardise or same_units else _ask_about_units(names, variances, degrees)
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


def _steadied(variances: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Shrink small sites' variances toward the mean, or their noise would pass for precision and spread."""
    shrunk = (degrees * variances + PRIOR_DEGREES * variances.mean(axis=0)) / (degrees + PRIOR_DEGREES)
    return np.where(degrees < FEW_DEGREES, shrunk, variances)


def _fit_site(site: Households, robust: bool, standardise: bool) -> SiteFit:
    robust = robust or site.clusters is not None or site.weights is not None
    group_sizes = _group_sizes(site, robust)
    if standardise:
        site = _standardised(site)
    columns = {"The constant": np.ones(len(site.outcome)), "Treatment": site.treated}
    if site.baseline is not None:
        columns["the baseline"] = site.baseline
    if len(site.outcome) <= len(columns):
        raise InputError(f"{len(site.outcome)} rows are too few to measure an effect and its error.")
    weights = None if site.weights is None else site.weights / site.weights.mean()
    fit = least_squares(
        np.array(list(columns.values())).T, site.outcome, weights=weights, names=list(columns)
    )
    covariance = fit.residual_variance * fit.unscaled_covariance
    if robust:
        own = jackknife(fit, site.clusters).covariance
        # A group in which a rare event never happened would pass for one measured without error.
        constant = any(np.ptp(site.outcome[site.treated == group]) == 0 for group in (0, 1))
        covariance = covariance if constant and covariance[1, 1] > own[1, 1] else own
    if np.sqrt(min(fit.residual_variance, covariance[1, 1])) <= NO_VARIATION * np.abs(site.outcome).max():
        raise InputError(
            "the outcome shows no variation within the treated and control groups, so the effect "
            "has no error to weigh it by."
        )
    effect_first = [1, 0, 2][: len(columns)]
    return SiteFit(
        fit.coefficients[effect_first],
        covariance[np.ix_(effect_first, effect_first)],
        fit.residual_variance,
        fit.residual_df,
        group_sizes,
    )


def _group_sizes(site: Households, robust: bool) -> list[int]:
    """The clusters, or else rows, among the controls and among the treated."""
    sizes = units_by_group(site.treated, 2, site.clusters).tolist()
    unit = "row" if site.clusters is None else "cluster"
    for label, count in zip(("control", "treated"), sizes, strict=True):
        if count == 0:
            raise InputError(f"there are no {label} rows. Every site needs both treated rows and controls.")
        if count == 1 and robust:
            raise InputError(f"there is only one {label} {unit}, which cannot give an honest error.")
    return sizes


def _standardised(site: Households) -> Households:
    """Divide without centring: control means of exactly zero would hide their sampling error."""
    controls = site.take(site.treated == 0)
    if np.ptp(controls.outcome) == 0:
        raise InputError("the controls' outcome shows no variation, so it cannot be standardised.")
    sd = np.sqrt(np.cov(controls.outcome, aweights=controls.weights))
    baseline = None if site.baseline is None else site.baseline / sd
    return replace(site, outcome=site.outcome / sd, baseline=baseline)


def _ask_about_units(names: list[str], variances: np.ndarray, degrees: np.ndarray) -> list[str]:
    measured = np.flatnonzero(degrees >= PRIOR_DEGREES)
    if not measured.size:
        return []
    by_scale = measured[np.argsort(variances[measured])]
    least, most = by_scale[0], by_scale[-1]
    ratio = np.sqrt(variances[most] / variances[least])
    question = (
        f"The outcome varies {number(ratio, 2)} times as much in {names[most]} as in {names[least]}. "
        "Are the sites in different currencies or units? If so, standardise them (--standardise)."
    )
    if ratio > WILDLY_DIFFERENT:
        raise InputError(
            f"{question} If not, confirm that they share their units (--same-units).", "standardise"
        )
    return [question] if ratio > DIFFERENT_SCALES else []
