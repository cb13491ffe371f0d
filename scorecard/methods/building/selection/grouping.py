"""The best way to gather a column's levels into a few answers."""

import numpy as np

from scorecard.methods.building.monotone import monotone
from scorecard.methods.building.survey.columns import SMALLEST_SHARE, Column

MOST_ANSWERS = 6


def group_levels(
    column: Column, sums: np.ndarray, weights: np.ndarray, cost: float = 0.0, in_order: bool = False
) -> np.ndarray:
    """The answer for each level, keeping as much as possible of the spread in `sums / weights`.

    `sums` are centred, so that a level with little evidence lies near zero. An answer must add `cost` to the
    weighted sum of squares. With `in_order`, ranges of numbers only rise or only fall.
    """
    if column.fixed_groups is not None:
        return column.fixed_groups
    shares = column.shares
    apart = np.flatnonzero(column.apart)
    common = apart[np.argsort(-shares[apart], kind="stable")][:2]
    common = np.sort(common[shares[common] >= SMALLEST_SHARE])
    main = np.flatnonzero(~column.apart)
    if not column.ranges and not column.is_region:
        steadied = sums[main] / (weights[main] + weights.sum() * SMALLEST_SHARE / 20)
        main = main[np.argsort(-steadied, kind="stable")]
    main_sums, main_weights = sums[main], weights[main] + 1e-9
    if column.is_region:
        runs = np.arange(len(main))
    else:
        if in_order and column.ranges:
            main_sums = monotone(main_sums / main_weights, main_weights) * main_weights
        runs = best_runs(main_sums, main_weights, shares[main], MOST_ANSWERS - len(common), cost)
    groups = np.full(len(shares), -1)
    groups[main] = runs
    groups[common] = runs.max() + 1 + np.arange(len(common))
    placed = groups >= 0
    groups[~placed] = np.bincount(groups[placed], shares[placed]).argmax()
    return groups.astype(np.uint8)


def best_runs(
    sums: np.ndarray, weights: np.ndarray, shares: np.ndarray, most: int, cost: float
) -> np.ndarray:
    """Cut a sequence into at most `most` runs, none under the smallest share, by dynamic programming.

    There are at least two runs whenever the shares allow it.
    """
    size = len(sums)
    if size <= 2:
        return np.arange(size) if shares.min() >= SMALLEST_SHARE else np.zeros(size, int)
    running = np.zeros((3, size + 1))
    np.cumsum([sums, weights, shares], axis=1, out=running[:, 1:])
    run_sums, run_weights, run_shares = running[:, None, :] - running[:, :, None]
    worth = np.where(
        run_shares >= SMALLEST_SHARE, run_sums**2 / np.maximum(run_weights, 1e-12) - cost, -np.inf
    )

    best, starts, totals = worth[0], [], []
    for _ in range(min(most, size) - 1):
        extended = best[:, None] + worth
        starts.append(extended.argmax(axis=0))
        best = extended.max(axis=0)
        totals.append(best[-1])
    runs = np.zeros(size, int)
    if max(totals) == -np.inf:
        return runs
    end = size
    for start in reversed(starts[: int(np.argmax(totals)) + 1]):
        end = start[end]
        runs[end:] += 1
    return runs
