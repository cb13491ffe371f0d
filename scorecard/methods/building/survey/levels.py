"""Turning a column's distinct values into levels: categories, or numbers cut at round values."""

import math
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from core.tables.missing import missing_answers
from scorecard.methods.building.survey.cells import Cells, number_in_words, spelling
from scorecard.methods.building.survey.columns import Level
from scorecard.methods.matching import answer_key

# Up to this many distinct counts, each can begin an answer.
FEW_COUNTS = 25
CUT_QUANTILES = (0, 0.02, *np.linspace(0.06, 0.94, 12), 0.98, 0.995)
BLANK = Level("Does not apply", blank=True)
NOT_KNOWN = "Not known"


def category_levels(cells: Cells, value_codes: Mapping[str, float]) -> tuple[list[Level], np.ndarray]:
    """The levels, and each spelling's level. Spellings that match alike are one level."""
    alike = defaultdict(list)
    for place in np.argsort(-cells.counts, kind="stable"):
        alike["" if cells.blank[place] else answer_key(spelling(cells.spellings[place]))].append(place)
    levels: list[Level] = []
    level_of = np.zeros(len(cells.spellings), np.uint8)
    for key in sorted(alike, key=lambda key: (key == "", isinstance(key, str), key)):
        level_of[alike[key]] = len(levels)
        spellings = [spelling(value) for value in cells.spellings[alike[key]]]
        codes = _codes(spellings, value_codes)
        levels.append(BLANK if key == "" else Level(spellings[0], (spellings[0],), codes))
    return levels, level_of


def number_levels(cells: Cells, value_codes: Mapping[str, float]) -> tuple[list[Level], np.ndarray, bool]:
    """The levels, each spelling's level, and whether all the numbers are whole."""
    numbers = cells.numbers.copy()
    words = np.flatnonzero(cells.words)
    lowest, highest = max(0, np.nanmin(numbers) - 1), np.nanmax(numbers) + 1
    for place in words.tolist():
        word = spelling(cells.spellings[place])
        # A labelled code at the edge of the numbers is one of them ("5 and up"). Further off, it is a gap.
        near = [code for code in _codes([word], value_codes) if lowest <= code <= highest]
        numbers[place] = near[0] if near else number_in_words(word)
    numbers[missing_answers(numbers, cells.counts)] = np.nan
    real = np.isfinite(numbers)
    whole = bool(np.all(numbers[real] == np.round(numbers[real])))
    starts = _starts(numbers[real], cells.counts[real], whole)

    level_of = np.full(len(numbers), len(starts), np.uint8)
    level_of[real] = np.searchsorted(starts, numbers[real], side="right") - 1
    levels = []
    for place, start in enumerate(starts):
        values = _values(cells, words[level_of[words] == place])
        levels.append(Level(values=values, at_least=start, highest=float(numbers[level_of == place].max())))
    unknown = np.flatnonzero(~real & ~cells.blank)
    if len(unknown):
        values = _values(cells, unknown)
        worded = [value for value in values if any(map(str.isalpha, value)) and len(value) > 4]
        levels.append(Level("; ".join(worded) or NOT_KNOWN, values, _codes(values, value_codes)))
    if cells.blank.any():
        level_of[cells.blank] = len(levels)
        levels.append(BLANK)
    return levels, level_of, whole


def _values(cells: Cells, places: np.ndarray) -> tuple[str, ...]:
    return tuple(spelling(value) for value in cells.spellings[places])


def _codes(values: list[str] | tuple[str, ...], value_codes: Mapping[str, float]) -> tuple[float, ...]:
    codes = (answer_key(value_codes.get(value)) for value in values)
    return tuple(code for code in codes if isinstance(code, float))


def _starts(numbers: np.ndarray, counts: np.ndarray, whole: bool) -> list[float]:
    """Where each range begins. Every range holds at least one household."""
    distinct = np.unique(numbers)
    if len(distinct) <= (FEW_COUNTS if whole and distinct[-1] - distinct[0] <= 2 * FEW_COUNTS else 12):
        return distinct.tolist()
    marks = np.quantile(numbers, CUT_QUANTILES, weights=counts, method="inverted_cdf")
    marks = np.unique([*marks, distinct[1]] if distinct[0] == 0 else marks)
    return [float(marks[0]), *(roundest(low, high) for low, high in zip(marks, marks[1:], strict=False))]


def roundest(above: float, up_to: float) -> float:
    """The roundest number that is over `above` and no more than `up_to`."""
    top = math.ceil(math.log10(max(abs(above), abs(up_to))))
    for power in range(top, top - 12, -1):
        for step in (10.0**power, 10.0**power / 2):
            number = float(f"{math.floor(up_to / step + 1e-9) * step:.12g}")
            if above < number <= up_to:
                return number
    return float(up_to)
