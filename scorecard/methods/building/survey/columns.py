"""A survey column as levels: the smallest pieces from which answers are put together."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

# A household's level is kept in one byte.
MOST_LEVELS = 250
# Of households, for an answer to be worth reading out.
SMALLEST_SHARE = 0.02


@dataclass(frozen=True)
class Level:
    """A category, the blanks, or the numbers from `at_least` up to the next level's."""

    label: str = ""
    values: tuple[str, ...] = ()
    codes: tuple[float, ...] = ()
    at_least: float | None = None
    highest: float | None = None
    blank: bool = False


@dataclass(frozen=True, eq=False)
class Column:
    """`codes` holds each household's level, and `shares` each level's weighted share of households.

    Levels that are ranges of numbers come first, in order.
    """

    name: str
    text: str
    levels: tuple[Level, ...]
    codes: np.ndarray = field(repr=False)
    shares: np.ndarray = field(repr=False)
    whole_numbers: bool = False
    # Numbers that only name categories, as in 11 for piped water and 31 for a well.
    coded: bool = False
    is_region: bool = False
    # The analyst's own answer for each level, which the builder then leaves alone.
    fixed_groups: np.ndarray | None = None

    @cached_property
    def ranges(self) -> int:
        return sum(level.at_least is not None for level in self.levels)

    @cached_property
    def apart(self) -> np.ndarray:
        """The levels that are never merged by similar poverty: blanks, and text among numbers."""
        if self.ranges:
            return np.arange(len(self.levels)) >= self.ranges
        return np.array([level.blank for level in self.levels])
