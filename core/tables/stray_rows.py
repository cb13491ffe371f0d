"""Rows that spreadsheets put among the records, and that would count as one more household or site."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.errors import InputError
from core.tables.lookup import table_name
from core.tables.missing import MISSING_MARKS
from core.tables.number_cells import try_numbers
from core.tables.spelling import column_texts
from core.text import fold, quoted, unaccented

TOTAL = re.compile(
    r"((grand |sub-? ?|sous-)?(total(s|es)?|totaux)( general| geral)?|overall|average|mean|moyenne|promedio)"
    r"[\s:(),.\d]*$"
)
# A note on the source, or the end of a pasted block.
NOTE = re.compile(r"(source|fuente|fonte|not[ae]s?) ?: |```$")
SUBTOTAL = r"(?i)^(sub-? ?|sous-)?total:? ?| (sub-?)?total$"
ROWS_CHECKED = 20


@dataclass
class Footer:
    rows: list[int] = field(default_factory=list)
    total_in: int | None = None  # the column that says "Total"
    doubtful: dict[int, str] = field(default_factory=dict)  # labels of totals that look like records, by row


def find_footer(columns: Mapping[int, pa.Array], filled: np.ndarray, start: int) -> Footer:
    """The totals and notes among a block's last `filled` rows. `start` is the number of its first row."""

    def cells_of(place: int) -> dict[int, str]:
        return {column: text for column, cells in columns.items() if (text := cells[place].as_py()).strip()}

    def like_a_record(place: int) -> bool:
        _, *others = cells_of(place).values()
        usual = max(len(cells_of(each)) for each in (filled[0], filled[len(filled) // 2]))
        return len(others) + 1 >= usual or any(map(_is_word, others))

    def is_category(column: int, text: str) -> bool:
        """A "Total" that comes again, unless it closes each group with a row of only numbers and gaps."""
        places = np.flatnonzero(pc.equal(columns[column], text).to_numpy(zero_copy_only=False))
        return len(places) > 1 and any(map(like_a_record, places[:ROWS_CHECKED]))

    footer = Footer()
    lone: dict[int, str] = {}
    for place in filled[:-9:-1].tolist():
        row = cells_of(place)
        if not row:
            break
        first, text = next(iter(row.items()))
        is_total = bool(TOTAL.match(unaccented(text)))
        if (is_total or NOTE.match(fold(text))) and not is_category(first, text):
            footer.rows, lone = [*footer.rows, *lone, start + place], {}
            if is_total:
                footer.total_in = first
                if like_a_record(place):
                    footer.doubtful[start + place] = text
        elif len(columns) > 1 and len(row) == 1 and (" " in text or _is_word(text)):
            lone[start + place] = text
        else:
            break
        # Words alone in their row, such as "Page 1 of 1", are a note only if they stand apart from the table.
        if place and place - 1 not in filled[-10:] and all(len(each.split()) > 2 for each in lone.values()):
            footer.rows, lone = [*footer.rows, *lone], {}
    return footer


def check_totals(frame: pd.DataFrame, stray: np.ndarray, doubtful: Mapping[int, str]) -> None:
    """A site may be called Total, so a row that is filled like a record must hold the sums."""
    for row, label in doubtful.items():
        own = frame.index.get_loc(row)
        columns = [each for name in frame.columns if (each := try_numbers(frame, name)) is not None]
        verdicts = [_adds_up(each[~stray], each[own]) for each in columns if abs(each[own]) > 0]
        if not (verdicts and all(verdicts)):
            raise InputError(
                f"{table_name(frame)}, row {row}, starts with {quoted(label)} but is filled like a record. "
                "If it sums up the other rows, delete it. If it is a record, move it higher up."
            )


def subtotals(labels: pd.Series) -> np.ndarray:
    """Rows such as "North Total" or "Subtotal", in the column that ends with the grand total."""
    rows, texts = column_texts(labels)
    groups = pc.replace_substring_regex(texts, SUBTOTAL, "")
    of_a_group = pc.or_(pc.is_in(groups, texts), pc.equal(groups, ""))
    return pc.and_(pc.not_equal(groups, texts), of_a_group).to_numpy(zero_copy_only=False)[rows]


def may_be_sums(row: list[str]) -> bool:
    return "" in row and not any(letter.isalpha() for cell in row for letter in cell)


def ends_with_sums(frame: pd.DataFrame, has_label: bool) -> bool:
    """Whether the last row is what AutoSum leaves: the sum of each column that it fills."""
    telling = False
    for name in (name for name, cells in frame.items() if cells.iloc[-1]):
        values = try_numbers(frame, str(name))
        if values is None or not _adds_up(values[:-1], values[-1]):
            return False
        # Among a few small numbers, or ones that cancel, a record can be their sum by chance.
        parts = np.abs(values[:-1])
        enough = np.count_nonzero(parts > 0) >= (10 if has_label else 3)
        telling |= bool(enough and abs(values[-1]) > np.nanmax(parts))
    return telling


def refuse_second_table(frame: pd.DataFrame, empty_rows: np.ndarray) -> None:
    """Its header comes behind an empty row, and perhaps a title."""
    behind = np.unique(frame.index.searchsorted(empty_rows)) if len(empty_rows) else empty_rows
    behind = behind[(behind > 0) & (behind < len(frame))][-ROWS_CHECKED:]
    for end in behind.tolist():
        for place in range(end, min(end + 2, len(frame) - 1)):
            if _is_header(frame, place, frame.iloc[max(end - 30, 0) : end]):
                raise InputError(
                    f"{table_name(frame)}, row {frame.index[place]}, looks like a second table's header. "
                    "Give each table its own file. If it is a record, delete the empty row above it."
                )


def _is_header(frame: pd.DataFrame, place: int, above: pd.DataFrame) -> bool:
    """All words, of which none is a value of its column: the same names again, or words under numbers."""
    row = {name: cell for name, cell in frame.iloc[place].items() if cell}
    if len(row) < 2 or not all(
        _is_word(cell) and cell not in above[name].array for name, cell in row.items()
    ):
        return False
    names = set(map(fold, frame.columns))
    if sum(fold(cell) in names for cell in row.values()) > 1:
        return True
    return any(len(above) > 1 and all(any(map(str.isdigit, cell)) for cell in above[name]) for name in row)


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not any(map(str.isdigit, cell)) and fold(cell) not in MISSING_MARKS


def _adds_up(parts: np.ndarray, total: float) -> bool:
    # The cells may be rounded.
    return bool(np.isclose(np.nansum(parts), total, rtol=1e-3, atol=0))
