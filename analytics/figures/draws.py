"""The random samples that a programme's interviews were made under."""

from datetime import datetime
from functools import lru_cache

import numpy as np
from django.utils import timezone

from analytics.columns.frames import NONE
from analytics.figures.filters import day_of
from analytics.figures.portfolio import Portfolio
from fieldwork.models import Draw, Visit

# The share of a period's households that must come from samples of sites, for it to follow them up.
FOLLOW_UP = 0.9


def is_of_sites(draw: Draw) -> bool:
    """Whether it drew sites first, and then households in them."""
    return "sites" in draw.options


class Draws:
    def __init__(self, portfolio: Portfolio) -> None:
        self.portfolio = portfolio
        self._weights: dict[int, np.ndarray] = {}

    def governing(self, rows: np.ndarray) -> tuple[Draw | None, bool]:
        """The newest draw that most of these interviews were made under, and whether any was under one.

        A draw holds for its round, or if it has none, from the day on which it was made.
        """
        portfolio, any_under = self.portfolio, False
        round_keys = [one.pk for one in portfolio.rounds]
        for draw in portfolio.samples:
            if draw.round_id in round_keys:
                under = portfolio.round_of.take(rows) == round_keys.index(draw.round_id)
            else:
                under = portfolio.interviews.day.take(rows) >= day_of(timezone.localdate(draw.created_at))
            if 2 * under.sum() > len(rows):
                return draw, True
            any_under = any_under or bool(under.any())
        return self._followed_up(rows), any_under

    def _followed_up(self, rows: np.ndarray) -> Draw | None:
        """A sample of sites holds whenever its households are seen again.

        It favoured large sites already, so weights by the size of sites would favour them twice.
        """
        draws = [draw for draw in self.portfolio.samples if is_of_sites(draw)]
        if not (draws and len(rows)):
            return None
        family = self.portfolio.snapshot.family.take(rows)
        drawn = np.array([self.weights(draw).take(family) > 0 for draw in draws])
        return draws[drawn.sum(axis=1).argmax()] if drawn.any(axis=0).mean() >= FOLLOW_UP else None

    def weights(self, draw: Draw) -> np.ndarray:
        """Each family's weight in the draw, or 0."""
        if draw.pk not in self._weights:
            snapshot = self.portfolio.snapshot
            keys, weights = _visits(draw.pk, draw.created_at)
            rows = snapshot.household_rows(keys.astype(np.int64))
            families = snapshot.family_of[rows[rows != NONE]]
            self._weights[draw.pk] = np.bincount(families, weights[rows != NONE], len(snapshot.households))
        return self._weights[draw.pk]


@lru_cache(maxsize=32)
def _visits(draw_id: int, made: datetime) -> np.ndarray:
    """Household keys and weights. `made` tells a draw from one with the same key in a restored database."""
    return (
        np.array(list(Visit.objects.filter(draw=draw_id).values_list("household", "weight"))).reshape(-1, 2).T
    )
