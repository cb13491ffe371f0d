"""Adjusting for the baseline: a household's own, and its cluster's mean.

A village's level lasts longer than one household's answers do, so one slope on the household's baseline
leaves much of that level in the error. A second slope, on the village's mean, takes it out.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import numpy as np

from core.errors import InputError
from evaluation.methods.codes import renumber
from evaluation.methods.robust import COLLINEAR, LeastSquares, least_squares

# The second slope costs one cluster. With this many beyond those that arms and blocks take, it widens
# an interval by about a twentieth where villages are alike; with fewer, the cost outgrows the gain.
SPARE_CLUSTERS = 15
CLUSTER_BASELINE_NOTE = "For precision, this allows for each cluster's mean baseline as well as each row's."


def adjusted_fit(
    columns: Mapping[str, np.ndarray],
    outcome: np.ndarray,
    baseline: np.ndarray | None,
    clusters: np.ndarray | None,
    *,
    weights: np.ndarray | None = None,
    blocks: np.ndarray | None = None,
) -> LeastSquares:
    """Coefficients of `columns`, then of the baseline, then of its cluster means if they are affordable."""
    fit = partial(_fit, outcome=outcome, weights=weights, blocks=blocks)
    if baseline is None:
        return fit(columns)
    adjusted = {**columns, "The baseline": baseline}
    if clusters is not None:
        codes, count = renumber(clusters)
        taken = len(columns) + (0 if blocks is None else renumber(blocks)[1])
        if count - taken >= SPARE_CLUSTERS:
            means = _cluster_means(baseline, codes, np.ones(len(codes)) if weights is None else weights)
            # Means that the other columns already imply add nothing, and are no fault of the user's.
            with suppress(InputError):
                if np.ptp(means) > COLLINEAR * np.ptp(baseline):
                    return fit(adjusted | {"The cluster's mean baseline": means})
    return fit(adjusted)


def fill_baseline(baseline: np.ndarray) -> np.ndarray | None:
    """Gaps take the mean, which under random assignment biases nothing. None if it adjusts for nothing."""
    known = ~np.isnan(baseline)
    if not known.any() or not np.ptp(baseline[known]):
        return None
    return np.where(known, baseline, baseline[known].mean())


def _fit(
    columns: Mapping[str, np.ndarray],
    outcome: np.ndarray,
    weights: np.ndarray | None,
    blocks: np.ndarray | None,
) -> LeastSquares:
    design = np.array(list(columns.values()), dtype=float).T
    return least_squares(design, outcome, weights=weights, blocks=blocks, names=list(columns))


def _cluster_means(baseline: np.ndarray, clusters: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Less what the rows' own baselines say of them, so that the intercept and slope keep their meaning."""
    centred = baseline - weights @ baseline / weights.sum()
    weighted = weights * centred
    means = (np.bincount(clusters, weighted) / np.bincount(clusters, weights))[clusters]
    return means - centred * (weighted @ means / (weighted @ centred or 1))
