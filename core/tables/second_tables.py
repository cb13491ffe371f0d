"""Refusing a second table under the first, whose rows would be read into the wrong columns."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.errors import InputError
from core.tables.compact import equal_cells
from core.tables.lookup import table_name
from core.tables.missing import MISSING_MARKS, NO_ANSWER
from core.tables.spelling import value_texts
from core.tables.texts import TEXT, is_word, matches
from core.text import fold, unaccented

MOST_HEADERS = 20
NEARBY = 30
# "Ana, thirty, none" is a record, so with no empty row above, this many columns must speak against it,
# and one of them by more than a word among numbers.
FEWEST_SIGNS = 3


def refuse_second_table(frame: pd.DataFrame, empty_rows: np.ndarray, suspects: np.ndarray) -> None:
    """Takes the numbers of the file's empty rows, and of those that `like_headers` found."""
    for end in _places(frame, empty_rows)[-MOST_HEADERS:]:
        # A title may come first.
        for place in range(end, min(end + 2, len(frame) - 1)):
            if _is_header_apart(frame, place, frame.iloc[max(end - NEARBY, 0) : end]):
                raise _refusal(frame, place, "delete the empty row above it")
    for place in _with_a_sign(frame, _places(frame, suspects))[:MOST_HEADERS]:
        if _is_header_among_records(frame, place):
            raise _refusal(frame, place, "move it to the end")


def like_headers(columns: Collection[Any], count: int) -> np.ndarray:
    """The places of rows in which no cell is a number or a common answer. Most files have none."""
    places = np.arange(count if len(columns) > 1 else 0)
    # Columns with few texts rule out most rows, and at the least cost.
    for values in sorted(
        columns, key=lambda each: len(each.categories if isinstance(each, pd.Categorical) else each)
    ):
        if not len(places):
            break
        if isinstance(values, pd.Categorical):
            texts = value_texts(values.categories)
            codes = values.codes if len(places) == count else values.codes[places]
            rare = np.bincount(codes, minlength=len(texts)) <= MOST_HEADERS
            fits = (rare & pc.greater_equal(texts, "A").to_numpy(zero_copy_only=False))[codes]
        else:
            fits = np.asarray(values >= "A")[places]
        places = places[fits | equal_cells(values, "")[places]]
    return places


def _places(frame: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """The places of these rows, or of the next that were kept, if rows lie on both sides."""
    places = np.unique(frame.index.searchsorted(rows)) if len(rows) else rows
    return places[(places > 0) & (places < len(frame) - 1)]


def _with_a_sign(frame: pd.DataFrame, places: np.ndarray) -> np.ndarray:
    """Those with a column's name or a word under numbers, and a second filled cell."""
    if not len(places):
        return places
    names = pa.array([name.lower() for name in frame.columns], TEXT)
    sign, filled = np.zeros(len(places), dtype=bool), np.zeros(len(places), dtype=int)
    for _, cells in frame.iloc[np.concatenate([places, places - 1, np.maximum(places - 2, 0)])].items():
        texts = value_texts(cells.astype("str"))
        own, above, higher = matches(texts, "[0-9]").reshape(3, -1)
        texts = texts[: len(places)]
        is_filled = pc.binary_length(texts).to_numpy() > 0
        sign |= is_filled & ~own & (above | higher)
        sign |= pc.is_in(pc.utf8_lower(texts), names).to_numpy(zero_copy_only=False)
        filled += is_filled
    return places[sign & (filled > 1)]


def _is_header_apart(frame: pd.DataFrame, place: int, above: pd.DataFrame) -> bool:
    """All words, of which none is a value of its column: the same names again, or words under numbers."""
    row = {name: cell for name, cell in frame.iloc[place].items() if cell}
    if len(row) < 2 or not all(is_word(cell) and cell not in above[name].array for name, cell in row.items()):
        return False
    names = set(map(fold, frame.columns))
    if sum(fold(cell) in names for cell in row.values()) > 1:
        return True
    # The first client of the next village shares its name with the second.
    if any(cell == frame[name].iloc[place + 1] for name, cell in row.items()):
        return False
    return len(above) > 1 and any(_kinds(above[name].tolist()) == {"digits"} for name in row)


def _is_header_among_records(frame: pd.DataFrame, place: int) -> bool:
    """Texts that no row nearby has: mostly the columns' names, or words at which the columns change kind."""
    start = max(place - NEARBY, 0)
    rows = frame.iloc[start : place + NEARBY].to_numpy().tolist()
    row = rows[place - start]
    # Without titles, and without the same header over a third table.
    above, below = (
        [other for other in side if other != row and sum(map(bool, other)) > 1]
        for side in (rows[: place - start], rows[place - start :])
    )
    cells = list(filter(None, row))
    if not (above and below) or not set(cells).isdisjoint(cell for other in above + below for cell in other):
        return False
    before, after = ([_kinds(column) for column in zip(*side, strict=True)] for side in (above, below))
    names = set(map(fold, frame.columns))
    # Under a box to tick, the cells are blank or repeat its name.
    named = [fold(cell) in names and kinds != {"blank"} for cell, kinds in zip(row, before, strict=True)]
    if sum(named) > max(1, len(cells) / 2):
        return True
    if len(set(cells)) < len(cells) or not all(map(_could_be_a_name, cells)):
        return False
    under = [bool(cell) and kinds - {"blank"} == {"digits"} for cell, kinds in zip(row, before, strict=True)]
    firm = np.logical_or(named, list(map(set.isdisjoint, before, after)))
    return bool(any(under) and firm.any() and (firm | under).sum() >= FEWEST_SIGNS)


def _could_be_a_name(cell: str) -> bool:
    return is_word(cell) and not NO_ANSWER.search(unaccented(cell))


def _kinds(cells: Sequence[str]) -> set[str]:
    return {
        "blank" if fold(cell) in MISSING_MARKS else "digits" if any(map(str.isdigit, cell)) else "words"
        for cell in cells
    }


def _refusal(frame: pd.DataFrame, place: int, fix: str) -> InputError:
    return InputError(
        f"{table_name(frame)}, row {frame.index[place]}, looks like a second table's header. "
        f"Give each table its own file. If it is a record, {fix}."
    )
