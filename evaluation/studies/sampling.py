"""How a study's households were sampled, and so how much each counts in its effects."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from analytics.columns.frames import NONE
from analytics.figures.draws import FOLLOW_UP, Draws, day_drawn
from evaluation.studies.measures import Measures


class Sample(NamedTuple):
    weights: np.ndarray  # NaN for those not drawn
    day: int


class Sampling:
    """Every array has an entry for each of the measures' households."""

    def __init__(self, measures: Measures) -> None:
        self.measures = measures
        self.followed = measures.latest(measures.follow_up) != NONE

    @cached_property
    def weights(self) -> np.ndarray | None:
        """The interviews' own, or else those of the programme's random sample. None if all are equal."""
        found = self._given if self._given is not None or self._sample is None else self._sample.weights
        if found is None:
            return None
        # As in rates, a household without a weight stands for itself.
        weights = np.nan_to_num(found, nan=1.0)
        followed = weights[self.followed]
        return None if np.allclose(followed, followed[:1], atol=0) else weights

    @property
    def lacking(self) -> int:
        """The households seen at follow-up that were given no weight, where others were."""
        return 0 if self._given is None else int(np.isnan(self._given[self.followed]).sum())

    @cached_property
    def not_sampled(self) -> np.ndarray:
        """Those that the random sample passed over, which are not lost."""
        if self._sample is None:
            return np.zeros_like(self.followed)
        return np.isnan(self._sample.weights) & ~self.followed & ~self._gone

    def sought(self, arms: np.ndarray) -> np.ndarray:
        """How much each counts towards its arm's attrition.

        Those who had left could not be drawn, and are lost. They count at the rate at which the rest of
        their arm was sampled, as if they had been in the draw.
        """
        stayed = ~self._gone
        sampled = stayed & ~self.not_sampled
        rates = np.bincount(arms, sampled).clip(1) / np.bincount(arms, stayed).clip(1)
        return np.where(stayed, sampled, rates[arms])

    @cached_property
    def _gone(self) -> np.ndarray:
        """Those that left the programme before the sample was drawn, and were not seen again."""
        if self._sample is None:
            return np.zeros_like(self.followed)
        return self.measures.left_before(self._sample.day) & ~self.followed

    @cached_property
    def _given(self) -> np.ndarray | None:
        """The weight at follow-up, or else at baseline, where one that was not seen takes the mean."""
        measures = self.measures
        before, after = measures.given_weights(measures.baseline), measures.given_weights(measures.follow_up)
        if not np.isnan(before).all():
            before[measures.latest(measures.baseline) == NONE] = np.nanmean(before)
        if (both := ~np.isnan(before + after)).any():
            # One round's weights may add up to the population, and the other's to the sample.
            before *= after[both].sum() / before[both].sum()
        given = np.where(np.isnan(after), before, after)
        return given if (np.nan_to_num(given[self.followed], nan=1.0) != 1).any() else None

    @cached_property
    def _sample(self) -> Sample | None:
        """The follow-up's random sample, or else the baseline's, if the follow-up kept to it."""
        measures = self.measures
        for round_ in (measures.follow_up, measures.baseline) if self.followed.any() else ():
            rows = measures.latest(round_)
            draw, _ = Draws(measures.portfolio).governing(rows[rows != NONE])
            if draw is not None:
                weights = measures.drawn_weights(draw)
                if (weights[self.followed] > 0).mean() >= FOLLOW_UP:
                    return Sample(weights, day_drawn(draw))
        return None
