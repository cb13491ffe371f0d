"""Isotonic regression."""

import numpy as np


def monotone(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The nearest sequence that never rises or never falls, whichever is nearer."""
    rising = _pool_violators(values, weights)
    falling = -_pool_violators(-values, weights)
    return rising if weights @ (rising - values) ** 2 <= weights @ (falling - values) ** 2 else falling


def _pool_violators(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # scipy.optimize has this too, but importing it takes longer than a small build.
    pools: list[tuple[float, float, int]] = []
    for value, weight in zip(values.tolist(), weights.tolist(), strict=True):
        length = 1
        while pools and pools[-1][0] > value:
            earlier, earlier_weight, earlier_length = pools.pop()
            value = (value * weight + earlier * earlier_weight) / (weight + earlier_weight)
            weight, length = weight + earlier_weight, length + earlier_length
        pools.append((value, weight, length))
    return np.repeat([pool[0] for pool in pools], [pool[2] for pool in pools])
