"""The random samples that a programme's interviews were made under."""

from datetime import datetime
from functools import lru_cache

import numpy as np
from django.utils import timezone

from analytics.columns.frames import NONE
from analytics.figures.filters import day_of
from analytics.figures.portfolio import Portfolio
from fieldwork.models import Draw, Household, Visit

# The share of a period's households that must come from samples, for it to follow them up.
# Those listed since are set aside.
FOLLOW_UP = 0.9


def is_of_sites(draw: Draw) -> bool:
    """Whether it drew sites first, and then households in them."""
    return "sites" in draw.options


def is_by_site(draw: Draw) -> bool:
    """Whether it drew from every site."""
    return draw.options.get("allocation") in ("proportional", "equal")


def day_drawn(draw: Draw) -> int:
    return day_of(timezone.localdate(draw.created_at))


def drawn_records(portfolio: Portfolio, draw: Draw) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the drawn households that still exist, and their weights."""
    keys, weights = _visits(draw.pk, draw.created_at)
    rows = portfolio.snapshot.household_rows(keys.astype(np.int64))
    return rows[rows != NONE], weights[rows != NONE]


class Draws:
    def __init__(self, portfolio: Portfolio) -> None:
        self.portfolio = portfolio
        self._weights: dict[int, np.ndarray] = {}

    def governing(self, rows: np.ndarray) -> tuple[Draw | None, bool]:
        """The newest draw that most of these interviews were made under, and whether any was under one.

        A draw holds for its round, or if it has none, from the day on which it was made.
        """
        portfolio, any_under = self.portfolio, False
        if not portfolio.samples:
            return None, False
        day = portfolio.interviews.day.take(rows)
        round_keys, earlier = [one.pk for one in portfolio.rounds], []
        for draw in portfolio.samples:
            if draw.round_id in round_keys:
                position = round_keys.index(draw.round_id)
                under = portfolio.round_of.take(rows) == position
                since = under | (day >= portfolio.round_windows[position].first)
            else:
                under = since = day >= day_drawn(draw)
            if 2 * under.sum() > len(rows):
                return draw, True
            any_under = any_under or bool(under.any())
            if since.any():
                earlier.append(draw)
        return self._followed_up(rows, earlier) if earlier else None, any_under

    def _followed_up(self, rows: np.ndarray, draws: list[Draw]) -> Draw | None:
        """A sample holds whenever its households are seen again, since its chances chose them."""
        family = self.portfolio.snapshot.family.take(rows)
        drawn = np.array([self.weights(draw).take(family) > 0 for draw in draws])
        draw, sampled = draws[drawn.sum(axis=1).argmax()], drawn.any(axis=0)
        could_be = sampled | self.was_listed(draw, family)
        return draw if sampled.sum() >= max(FOLLOW_UP * could_be.sum(), len(rows) / 2) else None

    def was_listed(self, draw: Draw, family: np.ndarray) -> np.ndarray:
        """Which of these families were on the list that it was drawn from."""
        return self.portfolio.households.pk.take(family) <= _last_listed(draw.programme_id, draw.created_at)

    def weights(self, draw: Draw) -> np.ndarray:
        """Each family's weight in the draw, or 0."""
        if draw.pk not in self._weights:
            snapshot = self.portfolio.snapshot
            rows, weights = drawn_records(self.portfolio, draw)
            self._weights[draw.pk] = np.bincount(snapshot.family_of[rows], weights, len(snapshot.households))
        return self._weights[draw.pk]


@lru_cache(maxsize=32)
def _last_listed(programme_id: int, made: datetime) -> int:
    listed = Household.objects.filter(programme=programme_id, created_at__lte=made)
    return listed.order_by("-pk").values_list("pk", flat=True).first() or 0


@lru_cache(maxsize=32)
def _visits(draw_id: int, made: datetime) -> np.ndarray:
    """Household keys and weights. `made` tells a draw from one with the same key in a restored database."""
    return (
        np.array(list(Visit.objects.filter(draw=draw_id).values_list("household", "weight"))).reshape(-1, 2).T
    )
