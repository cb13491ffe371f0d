"""Villages that the household list names in an attribute, and how many of them were visited."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.figures.filters import Window
from analytics.figures.portfolio import Portfolio
from core.text import unaccented

# Only its name tells a village from a cohort or a product, which a programme may well interview alone.
VILLAGE_NAME = re.compile(
    r"(village|community|hamlet|cluster|barangay|kebele|aldea|comunidad|localidad|communaute|localite)"
    r"[ _-]?(name|code|id|no|number)?"
)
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
        names = (str(name) for _, name in self.portfolio.households.named)
        return sorted(name for name in names if VILLAGE_NAME.fullmatch(unaccented(name)))

    def find(
        self, window: Window, rows: np.ndarray, scored: np.ndarray, by_site: np.ndarray
    ) -> Villages | None:
        """The attribute that leaves most of the list out, of those whose values were not missed by chance."""
        found = [self.named(name, window, rows[scored], by_site) for name in self._candidates]
        return min(
            (one for one in found if one and one.beyond_chance), key=lambda one: one.reach, default=None
        )

    def named(self, attribute: str, window: Window, rows: np.ndarray, by_site: np.ndarray) -> Villages | None:
        """None if the list does not have the attribute. `by_site` counts the households that matter."""
        snapshot, households = self.portfolio.snapshot, self.portfolio.households
        codes = households.named.get(("attribute", attribute))
        if codes is None or not len(rows):
            return None
        # Position 0 holds the households without a value.
        if attribute not in self._ever:
            self._ever[attribute] = np.bincount(codes.take(snapshot.standing) + 1)
        ever = self._ever[attribute]
        absent = snapshot.standing[self._absent(window, by_site)]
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

    def _absent(self, window: Window, by_site: np.ndarray) -> np.ndarray:
        site, joined, left = self.portfolio.stays
        return (joined > window.last) | (left < window.first) | (by_site == 0).take(site)
