"""Whom each cut-off reaches and misses, and which cut-off is best.

A score at or below the cut-off is targeted. As shares of everyone: A are poor and targeted, B poor and
missed, C non-poor and targeted, D non-poor and not targeted.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, takewhile
from typing import Any

from core.errors import InputError
from scorecard.methods.card import Line
from scorecard.methods.fields import SCORES

NOBODY = -1
# The benefits that count every household classed rightly.
ACCURACY = (1, 0, 0, 1)
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Cutoff:
    """One cut-off's outcome. A ratio is None where its denominator is empty."""

    cutoff: int
    targeted: float
    poor_targeted: float
    poor_missed: float
    non_poor_targeted: float
    non_poor_excluded: float
    total_accuracy: float
    poverty_accuracy: float | None
    non_poverty_accuracy: float | None
    undercoverage: float | None
    leakage: float | None
    poor_among_targeted: float | None
    non_poor_among_rest: float | None
    bpac: float | None

    @classmethod
    def of(cls, cutoff: int, a: float, b: float, c: float, d: float) -> Cutoff:
        return cls(
            cutoff,
            targeted=a + c,
            poor_targeted=a,
            poor_missed=b,
            non_poor_targeted=c,
            non_poor_excluded=d,
            total_accuracy=a + d,
            poverty_accuracy=_ratio(a, a + b),
            non_poverty_accuracy=_ratio(d, c + d),
            undercoverage=_ratio(b, a + b),
            leakage=_ratio(c, a + c),
            poor_among_targeted=_ratio(a, a + c),
            non_poor_among_rest=_ratio(d, b + d),
            bpac=_ratio(100 * (a - abs(b - c)), a + b),
        )

    def net_benefit(self, benefits: Sequence[float]) -> float:
        """Per household, for the values of A, B, C and D in that order."""
        cells = (self.poor_targeted, self.poor_missed, self.non_poor_targeted, self.non_poor_excluded)
        return sum(value * share for value, share in zip(benefits, cells, strict=True))

    def as_json(self, benefits: Sequence[float] | None = None) -> dict[str, Any]:
        return asdict(self) | ({"net_benefit": self.net_benefit(benefits)} if benefits else {})


@dataclass(frozen=True)
class CutoffTable:
    """`rows[s]` is the cut-off s. Of cut-offs that target the same households, the lowest is chosen."""

    nobody: Cutoff
    rows: tuple[Cutoff, ...]
    # How many households the shares stand for, which a budget needs.
    households: float | None = None

    @classmethod
    def of(
        cls, poor: Sequence[float], non_poor: Sequence[float], households: float | None = None
    ) -> CutoffTable:
        """From the weight of the poor and of the non-poor at each score, on any common scale."""
        poor_below = list(accumulate(map(float, poor), initial=0.0))
        others_below = list(accumulate(map(float, non_poor), initial=0.0))
        total = poor_below[-1] + others_below[-1]
        if not 0 < total < math.inf:
            raise InputError("There is no scored household to choose a cut-off from.")
        rows = [
            Cutoff.of(
                cutoff, a / total, (poor_below[-1] - a) / total, c / total, (others_below[-1] - c) / total
            )
            for cutoff, (a, c) in enumerate(zip(poor_below, others_below, strict=True), start=NOBODY)
        ]
        return cls(rows[0], tuple(rows[1:]), households)

    @classmethod
    def of_survey(cls, line: Line, households: float | None = None) -> CutoffTable:
        """For a population like that of the survey that the card was made from."""
        if line.poor_scores is None or line.non_poor_scores is None:
            raise InputError(
                "This card does not record how many households get each score. "
                "To choose by a budget, give a file of your own interviews."
            )
        return cls.of(line.poor_scores, line.non_poor_scores, households)

    @classmethod
    def of_counts(
        cls, counts: Sequence[float], likelihoods: Sequence[float], households: float | None = None
    ) -> CutoffTable:
        """From a programme's own households at each score, each counted as poor by its likelihood.

        Unless told otherwise, the shares stand for the sum of the counts.
        """
        poor = [count * likelihood for count, likelihood in zip(counts, likelihoods, strict=True)]
        non_poor = [count - own for count, own in zip(counts, poor, strict=True)]
        return cls.of(poor, non_poor, households or sum(counts))

    def by_benefit(self, benefits: Sequence[float]) -> Cutoff:
        if len(benefits) != 4 or not all(abs(value) < 1e15 for value in benefits):
            raise InputError(
                "Give four benefits, with costs negative: for a poor household targeted, a poor one missed, "
                "a non-poor one targeted and a non-poor one left out. An example is 3,-2,-1,0.",
                "benefits",
            )
        options = (self.nobody, *self.rows)
        slack = _ROUNDING * max(map(abs, benefits))
        most = max(row.net_benefit(benefits) for row in options)
        return next(row for row in options if row.net_benefit(benefits) >= most - slack)

    def by_budget(self, budget: float) -> Cutoff:
        """The widest reach that serves no more than `budget` households."""
        if not self.households:
            raise InputError("With a budget, also say how many households there are in all.", "population")
        affordable = budget / self.households + _ROUNDING
        return self._widest([row for row in self.rows if row.targeted <= affordable])

    def by_poor_share(self, share: float) -> Cutoff:
        """The widest reach at which at least `share` of the targeted are poor."""
        return self._widest([row for row in self.rows if (row.poor_among_targeted or 0) >= share - _ROUNDING])

    def _widest(self, rows: list[Cutoff]) -> Cutoff:
        return max([self.nobody, *rows], key=lambda row: row.targeted)

    def choose(
        self,
        benefits: Sequence[float] | None = None,
        budget: float | None = None,
        poor_share: float | None = None,
    ) -> Cutoff:
        """The best cut-off for the one goal given. Without a goal, the one that is right most often."""
        _require_one_goal(benefits, budget, poor_share)
        if budget is not None:
            return self.by_budget(budget)
        if poor_share is not None:
            return self.by_poor_share(poor_share)
        return self.by_benefit(ACCURACY if benefits is None else benefits)


def choose_by_likelihood(line: Line, benefits: Sequence[float] | None, poor_share: float | None) -> int:
    """The cut-off whatever the number of households at each score: as far as targeting a household pays,
    or as far as each is at least `poor_share` likely to be poor."""
    _require_one_goal(benefits, poor_share)
    if poor_share is not None:
        sure = takewhile(lambda likelihood: likelihood >= poor_share - _ROUNDING, line.likelihoods)
        return len(list(sure)) - 1
    return CutoffTable.of_counts([1] * SCORES, line.likelihoods).choose(benefits).cutoff


def _require_one_goal(*goals: object) -> None:
    if sum(goal is not None for goal in goals) > 1:
        raise InputError("Choose by one goal: benefits, a budget or a share of poor households.")


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None
