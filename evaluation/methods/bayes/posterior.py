"""Draws of named quantities, with their diagnostics and summaries."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from core.errors import InputError
from evaluation.methods.bayes.diagnostics import Check, check

Better = Literal["higher", "lower"]

CHAINS = 2
DRAWS = 40_000
FEWEST_DRAWS = 20_000


class NotConverged(InputError):
    def __init__(self, names: list[str]) -> None:
        subject = f" for {', '.join(names[:3])}" if names else ""
        super().__init__(
            f"The sampler did not converge{subject}, so no estimate is reported. "
            "Check that the priors are in the outcome's units and do not contradict the data."
        )


@dataclass(frozen=True)
class Estimate:
    """One quantity's posterior. `low` and `high` bound the central interval."""

    mean: float
    sd: float
    median: float
    low: float
    high: float
    p_positive: float
    p_benefit: float

    @property
    def ends(self) -> tuple[float, float, float]:
        return self.low, self.median, self.high

    @classmethod
    def of(cls, draws: np.ndarray, level: float, better: Better) -> Self:
        ordered = np.sort(draws, axis=None)
        size = ordered.size
        tail = int((1 - level) / 2 * size)
        negative = np.searchsorted(ordered, 0, side="left") / size
        positive = (size - np.searchsorted(ordered, 0, side="right")) / size
        return cls(
            mean=float(ordered.mean()),
            sd=float(ordered.std()),
            median=float(ordered[size // 2]),
            low=float(ordered[tail]),
            high=float(ordered[-1 - tail]),
            p_positive=float(positive),
            p_benefit=float(positive if better == "higher" else negative),
        )


@dataclass(frozen=True)
class Posterior:
    """`draws[name]` is flat, one chain after the other; draws at the same place belong together."""

    draws: dict[str, np.ndarray]
    checks: dict[str, Check]
    method: Literal["emcee", "exact"]

    @classmethod
    def of(cls, draws: Mapping[str, np.ndarray], method: Literal["emcee", "exact"] = "exact") -> Self:
        """Diagnose draws, whose number is a multiple of four. Closed forms call this directly."""
        checks = {name: check(values.reshape(CHAINS, -1)) for name, values in draws.items()}
        return cls(dict(draws), checks, method)

    @property
    def failing(self) -> list[str]:
        return [name for name, result in self.checks.items() if not result.passed]

    @property
    def converged(self) -> bool:
        return not self.failing

    @property
    def size(self) -> int:
        return next(iter(self.draws.values())).size

    def summarise(self, level: float, better: Better) -> dict[str, Estimate]:
        return {name: Estimate.of(values, level, better) for name, values in self.draws.items()}
