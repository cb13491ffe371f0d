"""Villages that the household list names in an attribute, and how many of them were visited."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.figures.filters import Window
from analytics.figures.portfolio import Portfolio

# An attribute can name villages if it has this many values, and this many households for each.
FEWEST_VALUES, FEWEST_HOUSEHOLDS = 8, 5
# Standard deviations by which the values visited must fall short of what a random sample would reach.
BEYOND_CHANCE = 4


@dataclass(frozen=True)
class Villages:
    """`reach` is the share of the list that lives in those visited."""

    attribute: str
    visited: int
    of: int
    reach: float
    beyond_chance: bool


class VillageFinder:
    def __init__(self, portfolio: Portfolio) -> None:
        self.portfolio = portfolio
        self._ever: dict[str, np.ndarray] = {}

    @cached_property
    def _candidates(self) -> list[str]:
        most = len(self.portfolio.households) / FEWEST_HOUSEHOLDS
        return sorted(
            name
            for (kind, name), labels in list(self.portfolio.snapshot.dictionary.items())
            if kind == "attribute" and FEWEST_VALUES <= len(labels.texts) <= most
        )

    def find(self, window: Window, rows: np.ndarray, scored: np.ndarray) -> Villages | None:
        """The attribute that leaves most of the list out, of those whose values were not missed by chance."""
        found = [self.named(name, window, rows[scored]) for name in self._candidates]
        return min(
            (one for one in found if one and one.beyond_chance), key=lambda one: one.reach, default=None
        )

    def named(self, attribute: str, window: Window, rows: np.ndarray) -> Villages | None:
        """None if the list does not have the attribute."""
        snapshot, households = self.portfolio.snapshot, self.portfolio.households
        codes = households.named.get(("attribute", attribute))
        if codes is None or not len(rows):
            return None
        # Position 0 holds the households without a value.
        if attribute not in self._ever:
            self._ever[attribute] = np.bincount(codes.take(snapshot.standing) + 1)
        ever = self._ever[attribute]
        absent = snapshot.standing[self._absent(window)]
        seen = np.bincount(codes.take(snapshot.family.take(rows)) + 1, minlength=len(ever))
        listed = np.maximum(ever - np.bincount(codes.take(absent) + 1, minlength=len(ever)), seen)
        sizes, visited = listed[1:], seen[1:] > 0
        if not visited.any():
            return None
        chance = 1 - (1 - seen[1:].sum() / sizes.sum()) ** sizes
        # In a small sample, the number varies only as much as households happen to share a value.
        variance = min(chance @ (1 - chance), abs(seen[1:].sum() - chance.sum()))
        fewest = chance.sum() - BEYOND_CHANCE * np.sqrt(variance) - 1
        reach = float((sizes[visited].sum() + seen[0]) / listed.sum())
        count = int(visited.sum())
        return Villages(attribute, count, int(np.count_nonzero(sizes)), reach, bool(count < fewest))

    @cached_property
    def _stays(self) -> tuple[np.ndarray, np.ndarray]:
        households, standing = self.portfolio.households, self.portfolio.snapshot.standing
        return households.joined.take(standing), households.left.take(standing)

    def _absent(self, window: Window) -> np.ndarray:
        joined, left = self._stays
        return (joined > window.last) | (left < window.first)
