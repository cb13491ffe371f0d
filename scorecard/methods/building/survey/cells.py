"""The distinct values in a column, read by the rule that later matches answers."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from core.tables.missing import MISSING_MARKS
from scorecard.methods.fields import tidy
from scorecard.methods.matching import BLANK_KEYS, answer_key

# Beyond this many distinct values, they are parsed all at once instead of one by one.
MANY = 1000
MOST_WORDS_AMONG_NUMBERS = 4
_OPEN_ENDED = re.compile(r"(\d{1,4}) ?(\+|plus|or more|and more|and over|o m[aá]s|ou plus|ou mais|et plus)")


@dataclass(frozen=True)
class Cells:
    """`codes` gives each household's spelling. The other fields have an entry for each spelling."""

    codes: np.ndarray
    spellings: np.ndarray
    counts: np.ndarray
    blank: np.ndarray
    # NaN where the spelling is no number.
    numbers: np.ndarray

    @property
    def words(self) -> np.ndarray:
        return np.isnan(self.numbers) & ~self.blank

    @cached_property
    def is_numeric(self) -> bool:
        """Mostly numbers, with perhaps "4+" or "Don't know" among them."""
        first_words = self.spellings[self.words][: 2 * len(MISSING_MARKS)]
        words = sum(answer_key(word) not in MISSING_MARKS for word in first_words)
        return bool(words <= MOST_WORDS_AMONG_NUMBERS and np.isfinite(self.numbers).sum() >= max(2, words))


def read_cells(series: pd.Series, rows: np.ndarray) -> Cells:
    categorical = series.astype("category").array
    # Missing cells of a typed frame have the code -1, and become the first spelling.
    codes = categorical.codes[rows].astype(np.intp) + 1
    counts = np.bincount(codes, minlength=len(categorical.categories) + 1)
    used = np.flatnonzero(counts)
    spellings = np.concatenate(([""], categorical.categories.to_numpy(dtype=object)))[used]
    codes = (np.cumsum(counts > 0) - 1)[codes]
    if len(used) > MANY:
        numbers = np.array(pd.to_numeric(spellings, errors="coerce"), dtype=float)
        numbers[~(np.abs(numbers) < 1e15)] = np.nan
        return Cells(codes, spellings, counts[used], spellings == "", numbers)
    keys = [answer_key(spelling) for spelling in spellings]
    numbers = np.array([key if isinstance(key, float) else np.nan for key in keys])
    return Cells(codes, spellings, counts[used], np.array([key in BLANK_KEYS for key in keys]), numbers)


def spelling(value: object) -> str:
    """A value as a card stores it. A typed frame's 3.0 is written 3."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return tidy(str(value))[:4000]


def number_in_words(text: str) -> float:
    """The count that "4+" or "None" stands for among numbers, or NaN."""
    key = str(answer_key(text))
    if key == "none":
        return 0.0
    match = _OPEN_ENDED.fullmatch(key)
    return float(match[1]) if match else np.nan
