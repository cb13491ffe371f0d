"""How a study's households were sampled, and so how much each counts in its effects."""

from functools import cached_property

import numpy as np

from analytics.columns.frames import NONE
from analytics.figures.draws import FOLLOW_UP, Draws
from evaluation.studies.measures import Measures


class Sampling:
    """Every array has an entry for each of the measures' households."""

    def __init__(self, measures: Measures) -> None:
        self.measures = measures
        self.followed = measures.latest(measures.follow_up) != NONE

    @cached_property
    def weights(self) -> np.ndarray | None:
        """The interviews' own, or else those of the programme's random sample. None if all are equal."""
        sources = (self._given, self._drawn(self.measures.follow_up), self._drawn(self.measures.baseline))
        found = next((source for source in sources if source is not None), None)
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
        """Those that the follow-up's random sample passed over, which are not lost."""
        drawn = self._drawn(self.measures.follow_up)
        return np.zeros_like(self.followed) if drawn is None else np.isnan(drawn) & ~self.followed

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

    def _drawn(self, round_: int) -> np.ndarray | None:
        """The weights of the round's random sample, if the follow-up kept to it. NaN for those not drawn."""
        portfolio, rows = self.measures.portfolio, self.measures.latest(round_)
        draws = Draws(portfolio)
        draw, _ = draws.governing(rows[rows != NONE])
        if draw is None or not self.followed.any():
            return None
        weights = self.measures.of_families(draws.weights(draw))
        drawn = weights > 0
        return np.where(drawn, weights, np.nan) if drawn[self.followed].mean() >= FOLLOW_UP else None
