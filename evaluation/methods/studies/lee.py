"""Lee's (2009) bounds on an effect, when one arm lost more households than the other.

The arm that kept more is trimmed by the excess, once from the top and once from the bottom.
"""

from dataclasses import dataclass

import numpy as np

from evaluation.methods.bayes.result import LEVEL, SEED
from evaluation.methods.codes import renumber

RESAMPLES = 200


@dataclass(frozen=True)
class LeeBounds:
    """`low` and `high` widen the bounds by their sampling error."""

    lower: float
    upper: float
    low: float
    high: float
    trimmed: float


class _Arm:
    def __init__(self, values: np.ndarray, clusters: np.ndarray, counts: np.ndarray) -> None:
        codes, self.count = renumber(clusters)
        self.assigned = np.bincount(codes, counts)
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        self.values, self.codes = values[order], codes[order]

    def found(self, times: np.ndarray) -> float:
        """The share with an outcome, when each cluster counts `times` times."""
        return float(times[self.codes].sum() / (times @ self.assigned))

    def extremes(self, times: np.ndarray, share: float) -> np.ndarray:
        """The means of the lowest and of the highest `share`. A household on the edge counts in part."""
        weights = times[self.codes]
        kept = share * weights.sum()
        below = np.cumsum(weights) - weights
        above = weights.sum() - below - weights
        return np.array([np.clip(kept - ahead, 0, weights) @ self.values / kept for ahead in (below, above)])


def lee_bounds(
    values: np.ndarray, treated: np.ndarray, clusters: np.ndarray, counts: np.ndarray | None = None
) -> LeeBounds | None:
    """`values` is NaN for those lost, who may count in part. The interval resamples each arm's units."""
    counts = np.ones(len(values)) if counts is None else counts
    arms = [_Arm(values[group], clusters[group], counts[group]) for group in (~treated, treated)]

    def bounds(times: list[np.ndarray]) -> tuple[float, float, float] | None:
        found = [arm.found(each) for arm, each in zip(arms, times, strict=True)]
        if not min(found):
            return None
        control, own = (arms[side].extremes(times[side], min(found) / found[side]) for side in (0, 1))
        return float(own[0] - control[1]), float(own[1] - control[0]), 1 - min(found) / max(found)

    observed = bounds([np.ones(arm.count) for arm in arms])
    if observed is None:
        return None
    rng = np.random.default_rng(SEED)
    draws = (
        bounds([np.bincount(rng.integers(arm.count, size=arm.count), minlength=arm.count) for arm in arms])
        for _ in range(RESAMPLES)
    )
    lowers, uppers, _ = np.array([draw for draw in draws if draw]).T
    low, high = np.quantile(lowers, (1 - LEVEL) / 2), np.quantile(uppers, (1 + LEVEL) / 2)
    return LeeBounds(observed[0], observed[1], float(low), float(high), observed[2])
