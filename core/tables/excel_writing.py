"""Writing Excel files, a row at a time so that memory stays flat."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, Any

import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import DuplicateWorksheetName, InvalidWorksheetName
from xlsxwriter.worksheet import Worksheet

from core.errors import InputError
from core.tables.spelling import typed_cells

ROWS = 1_048_576
CELL_LENGTH = 32_767
TITLE_LENGTH = 31
OPTIONS = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}


def write_excel(file: IO[bytes], blocks: Iterable[pd.DataFrame]) -> None:
    with xlsxwriter.Workbook(file, OPTIONS) as book:
        sheet = book.add_worksheet()
        written = 0
        for block in blocks:
            if not written:
                _write_header(book, sheet, map(str, block.columns))
                written = 1
            if written + len(block) > ROWS:
                raise InputError(f"An Excel sheet holds {ROWS - 1:,} rows. Choose CSV or Stata instead.")
            columns = [_column(typed_cells(cells), sheet) for _, cells in block.items()]
            for number, row in enumerate(zip(*(values for _, values in columns), strict=True), start=written):
                for place, value in enumerate(row):
                    if value is not None:
                        columns[place][0](number, place, value)
            written += len(block)


def sheets_bytes(sheets: Mapping[str, Sequence[Sequence[str]]]) -> bytes:
    """A workbook whose cells are all text, from rows by sheet as `read_sheets` gives them."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, OPTIONS) as book:
        for title, rows in sheets.items():
            try:
                sheet = book.add_worksheet(title[:TITLE_LENGTH])
            except (InvalidWorksheetName, DuplicateWorksheetName):  # Other formats allow more in a title.
                sheet = book.add_worksheet()
            _write_header(book, sheet, rows[0] if rows else ())
            for number, row in enumerate(rows[1:], start=1):
                for place, text in enumerate(row):
                    if text:
                        sheet.write_string(number, place, _as_text(text))
    return file.getvalue()


def _write_header(book: xlsxwriter.Workbook, sheet: Worksheet, names: Iterable[str]) -> None:
    bold = book.add_format({"bold": True})
    for place, name in enumerate(names):
        sheet.set_column(place, place, min(max(len(name) + 2, 12), 40))
        sheet.write_string(0, place, _as_text(name), bold)
    sheet.freeze_panes(1, 0)


def _column(cells: pd.Series, sheet: Worksheet) -> tuple[Callable[..., Any], list[Any]]:
    """The function that writes this column's cells, and their values (None for a blank)."""
    if cells.dtype.kind == "M":
        # Python's own datetimes, which XlsxWriter converts much sooner than pandas'.
        return sheet.write_datetime, cells.dt.tz_localize(None).to_numpy("datetime64[us]").tolist()
    if cells.dtype.kind == "f":
        return sheet.write_number, cells.astype(object).where(cells.notna(), None).tolist()
    if (cells.str.len() > CELL_LENGTH).any():
        raise InputError(f"An Excel cell holds {CELL_LENGTH:,} characters. Choose CSV instead.")
    return sheet.write_string, [_as_text(text) or None for text in cells.tolist()]


def _as_text(text: str) -> str:
    # XlsxWriter would take text of this shape for its own rich-text markup.
    return f" {text}" if text.startswith("<r>") else text
