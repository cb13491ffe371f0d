"""One site's least-squares coefficients and their covariance, from its household rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.errors import InputError
from evaluation.methods.baselines import adjusted_fit
from evaluation.methods.codes import units_by_group
from evaluation.methods.robust import NO_VARIATION, jackknife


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
    unscaled: np.ndarray  # (X'WX)^-1
    residual_variance: float
    residual_df: int
    group_sizes: list[int]
    varies: bool
    with_cluster_baseline: bool


def fit_site(site: Households, robust: bool, standardise: bool) -> SiteFit:
    robust = robust or site.clusters is not None or site.weights is not None
    group_sizes = _group_sizes(site, robust)
    if standardise:
        site = _standardised(site)
    columns = {"The constant": np.ones(len(site.outcome)), "Treatment": site.treated}
    effect_first = [1, 0] if site.baseline is None else [1, 0, 2]
    if len(site.outcome) <= len(effect_first):
        raise InputError(f"{len(site.outcome)} rows are too few to measure an effect and its error.")
    weights = None if site.weights is None else site.weights / site.weights.mean()
    fit = adjusted_fit(columns, site.outcome, site.baseline, site.clusters, weights=weights)
    covariance = fit.residual_variance * fit.unscaled_covariance
    if robust:
        own = jackknife(fit, site.clusters).covariance
        # A group in which a rare event never happened would pass for one measured without error.
        constant = any(np.ptp(site.outcome[site.treated == group]) == 0 for group in (0, 1))
        covariance = covariance if constant and covariance[1, 1] > own[1, 1] else own
    noise = np.sqrt(min(fit.residual_variance, covariance[1, 1]))
    kept = np.ix_(effect_first, effect_first)
    return SiteFit(
        coefficients=fit.coefficients[effect_first],
        covariance=covariance[kept],
        unscaled=fit.unscaled_covariance[kept],
        residual_variance=fit.residual_variance,
        residual_df=fit.residual_df,
        group_sizes=group_sizes,
        varies=noise > NO_VARIATION * np.abs(site.outcome).max(),
        with_cluster_baseline=len(fit.coefficients) > len(effect_first),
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
