"""Each arm's mean and its error, allowing for blocks, baseline, clusters and weights."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.errors import InputError
from core.limits import ARMS
from core.wording import listed
from evaluation.methods.baselines import CLUSTER_BASELINE_NOTE, adjusted_fit
from evaluation.methods.bayes.priors import is_scale
from evaluation.methods.codes import units_by_group
from evaluation.methods.robust import NO_VARIATION, Errors, LeastSquares, cr2, robust_errors
from evaluation.methods.rows import Rows, note_on_lost

# With this many clusters or rows in every arm, a Student-t is a normal whatever its exact degrees.
PLENTY = 2000


@dataclass(frozen=True)
class ArmMeans:
    """The likelihood of the means: a Student-t with each arm's `degrees`, or normal if None."""

    names: list[str]
    means: np.ndarray
    covariance: np.ndarray
    degrees: np.ndarray | None
    rows: np.ndarray
    clusters: np.ndarray | None
    errors: str
    left_out: dict[str, int]
    notes: tuple[str, ...]


def arm_means(
    frame: pd.DataFrame,
    *,
    arm: str,
    outcome: str,
    block: str | None = None,
    baseline: str | None = None,
    cluster: str | None = None,
    weight: str | None = None,
    sigma: float | None = None,
) -> ArmMeans:
    """Means are those that each arm would have had over all rows' blocks and baselines."""
    if sigma is not None and not is_scale(sigma):
        raise InputError("Sigma, the outcome's sd within an arm, must be a positive number.", "sigma")
    if sigma is not None and cluster:
        raise InputError(
            "A given sigma treats rows as independent. Leave it out to allow for clusters.", "sigma"
        )
    rows = Rows(frame)
    rows.refuse_shared(arm=arm, outcome=outcome, block=block, baseline=baseline)
    codes, names = rows.groups(arm)
    columns = (
        rows.measures(outcome),
        rows.groups(block)[0] if block else None,
        rows.measures(baseline) if baseline else None,
        rows.groups(cluster)[0] if cluster else None,
        rows.weights(weight) if weight else None,
    )
    blocks, before, clusters, weights = (
        None if column is None else column[rows.kept] for column in columns[1:]
    )
    values = columns[0][rows.kept]
    if blocks is not None and np.ptp(blocks) == 0:
        blocks = None
    codes, names, lost = rows.present(codes, names)
    units = _count_units(codes, names, clusters)
    notes = note_on_lost(lost)
    if blocks is not None and len(pd.unique(blocks * len(names) + codes)) == len(pd.unique(blocks)):
        raise InputError(
            f"No {block} holds more than one arm, so arms cannot be compared within it. If it is what was "
            "assigned, name it as the cluster.",
            "block",
        )
    weights = np.ones(len(values)) if weights is None else weights / weights.mean()

    fit, contrasts = _regress(values, codes, names, blocks, before, clusters, weights)
    means = contrasts @ fit.coefficients
    slopes = len(fit.coefficients) - len(names) + (blocks is not None)
    if slopes > 1:
        notes.append(CLUSTER_BASELINE_NOTE)
    if sigma is None:
        _refuse_no_variation(fit, values, outcome)
        errors = cr2(fit) if clusters is None else robust_errors(fit, clusters, int(units.min()))
        covariance = contrasts @ errors.covariance @ contrasts.T
        degrees = _degrees(errors, contrasts) if units.min() < PLENTY else units - 1.0
        constant = _constant_arms(values, codes, len(names))
        # A few clusters of yes and no can have equal means by chance, which leaves no error either.
        constant |= covariance.diagonal() <= NO_VARIATION**2 * fit.residual_variance
        if constant.all():
            raise InputError(
                f"{outcome} has the same mean in every cluster of an arm, so its error is unknown. "
                "Check the cluster column.",
                "cluster",
            )
        if constant.any():
            _lend_pooled_variance(covariance, constant, units)
            lacking = [name for name, same in zip(names, constant, strict=True) if same]
            what = "The outcome" if clusters is None else "The clusters' mean"
            notes.append(f"{what} never varies in {listed(lacking)}, so the other arms' spread is used.")
    else:
        loadings = (fit.basis * fit.root_weights[:, None]) @ (contrasts @ fit.inverse_root).T
        covariance, degrees = sigma**2 * loadings.T @ loadings, None
    if blocks is not None:
        means = means + np.average(values, weights=weights)
        covariance = covariance + _level_variance(fit, weights, clusters, sigma)
    return ArmMeans(
        names=names,
        means=means,
        covariance=covariance,
        degrees=degrees,
        rows=np.bincount(codes),
        clusters=None if clusters is None else units,
        errors=errors.method if sigma is None else "given sigma",
        left_out=rows.left_out,
        notes=tuple(notes),
    )


def _count_units(codes: np.ndarray, names: list[str], clusters: np.ndarray | None) -> np.ndarray:
    """Each arm's clusters, or else its rows."""
    if len(names) == 1:
        raise InputError(f"Only one arm, {names[0]}, has usable rows. A choice needs at least two.", "arm")
    if len(names) > ARMS:
        raise InputError(f"There are {len(names):,} arms; the limit is {ARMS}. Check the arm column.", "arm")
    units = units_by_group(codes, len(names), clusters)
    if units.min() == 1:
        unit = "row" if clusters is None else "cluster"
        raise InputError(
            f"Arm {names[units.argmin()]} has only one {unit}, which cannot give an honest interval. "
            "Leave it out, or check the spelling of its name.",
            "arm",
        )
    return units


def _regress(
    values: np.ndarray,
    codes: np.ndarray,
    names: list[str],
    blocks: np.ndarray | None,
    baseline: np.ndarray | None,
    clusters: np.ndarray | None,
    weights: np.ndarray,
) -> tuple[LeastSquares, np.ndarray]:
    """The fit, and contrasts that give the means; with blocks, their distance from the overall mean."""
    first = 0 if blocks is None else 1
    columns = {f"Arm {names[code]}": codes == code for code in range(first, len(names))}
    contrasts = np.eye(len(names))[:, first:]
    if blocks is not None:
        contrasts = contrasts - (np.bincount(codes, weights) / weights.sum())[1:]
    if baseline is not None:
        if np.ptp(baseline) == 0:
            raise InputError("The baseline is the same in every row. Leave it out.", "baseline")
        baseline = baseline - np.average(baseline, weights=weights)
    fit = adjusted_fit(columns, values, baseline, clusters, weights=weights, blocks=blocks)
    return fit, np.pad(contrasts, [(0, 0), (0, len(fit.coefficients) - len(columns))])


def _refuse_no_variation(fit: LeastSquares, values: np.ndarray, outcome: str) -> None:
    if fit.residual_df < 1 or np.sqrt(fit.residual_variance) <= NO_VARIATION * np.abs(values).max():
        raise InputError(
            f"{outcome} shows no variation within any arm, once blocks and baseline are allowed for, so its "
            "noise is unknown. Check the columns, or give sigma.",
            "outcome",
        )


def _degrees(errors: Errors, contrasts: np.ndarray) -> np.ndarray:
    """Those of an arm against the rest, but a large arm does not take on a small one's few."""
    against_rest = contrasts - contrasts.mean(axis=0)
    return np.array(
        [max(errors.df(own), errors.df(gap)) for own, gap in zip(contrasts, against_rest, strict=True)]
    )


def _constant_arms(values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    one_value = np.empty(count)
    one_value[codes] = values
    return np.bincount(codes, values != one_value[codes]) == 0


def _lend_pooled_variance(covariance: np.ndarray, constant: np.ndarray, units: np.ndarray) -> None:
    variances = covariance.diagonal()
    pooled = np.average((variances * units)[~constant], weights=units[~constant] - 1)
    np.fill_diagonal(covariance, np.where(constant, np.maximum(variances, pooled / units), variances))


def _level_variance(
    fit: LeastSquares, weights: np.ndarray, clusters: np.ndarray | None, sigma: float | None
) -> float:
    """The overall mean's variance within these blocks. All arms share it, so no comparison feels it."""
    variance = (fit.residual_variance if sigma is None else sigma**2) * (weights @ weights)
    if clusters is not None:
        totals = np.bincount(clusters, weights * fit.residuals)
        variance = max(variance, totals @ totals)
    return float(variance / weights.sum() ** 2)
