"""Reading CSV and its relatives. The first rows settle the layout; Arrow then parses the file in blocks."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, zip_longest
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from core import limits
from core.errors import InputError
from core.tables.builder import TableBuilder
from core.tables.header import Wanted
from core.tables.layout import BLOCK_BYTES, SEPARATORS, Layout, decoded, find_layout
from core.tables.sources import SAVE_AS, Source, check_shape
from core.tables.texts import TEXT


class Irregular(Exception):
    """The file must be read row by row: a quote may be open, or a row may span lines."""


def read_delimited(source: Source, wanted: Wanted) -> pd.DataFrame:
    try:
        layout = find_layout(source, wanted)
        try:
            frame = _parse(source, layout, wanted, careful=False)
        except (Irregular, pa.ArrowInvalid):
            frame = _parse(source, layout, wanted, careful=True)
    except UnicodeError as error:
        raise InputError(f"{source.name} mixes text encodings. Save it as CSV in UTF-8.") from error
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"{source.name} has a row of megabytes. Is a quote left open? {SAVE_AS}") from error
    frame.attrs["separator"] = layout.separator
    return frame


def read_grid(source: Source) -> list[list[str]]:
    """Every row, titles included, as long as the longest."""
    try:
        layout = find_layout(source, Wanted())
        with decoded(source.file, layout.encoding) as text:
            rows, width = [], 0
            for row in csv.reader(_lines(text), delimiter=layout.separator):
                rows.append(row)
                width = max(width, len(row))
                # A row's list costs as much memory as several cells.
                if len(rows) * max(width, 10) > limits.GRID_CELLS:
                    raise InputError(f"{source.name} is too large to be a card. Is it the right file?")
            return [row + [""] * (width - len(row)) for row in rows]
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"{source.name} is not a table. {SAVE_AS}") from error


def rows_as_written(source: Source, strict: bool = False) -> Iterator[tuple[list[str], str]]:
    """Each row's cells and its text, titles included. If `strict`, a quote left open raises csv.Error."""
    layout = find_layout(source, Wanted())
    with decoded(source.file, layout.encoding) as text:
        for row, lines in _rows_and_lines(_lines(text), layout, strict):
            yield row, "".join(lines)


def _parse(source: Source, layout: Layout, wanted: Wanted, careful: bool) -> pd.DataFrame:
    header, sample = layout.head.names, layout.sample
    table = TableBuilder(source, layout.head, wanted)
    kinds = {str(place): TEXT for place in range(len(header))}
    sampled = dict(enumerate(zip_longest(*sample)))
    for place, column in zip(table.places, table.columns, strict=True):
        if not column.plain and 2 * len(set(sampled.get(place, ()))) < len(sample):
            kinds[str(place)] = pa.dictionary(pa.int32(), TEXT)
    with decoded(source.file, layout.encoding) as text:
        skipped = "".join(islice(_lines(text), layout.lines_to_skip))
        if careful:
            blocks = _evened_blocks(text, layout, source.name)
        elif layout.encoding == "utf_8":
            source.file.seek(0)
            mark = source.file.read(3) == codecs.BOM_UTF8
            source.file.seek(3 * mark + len(skipped.encode()))
            blocks = _blocks(source.file, len(header), source.name)
        else:
            blocks = _blocks(text, len(header), source.name)
        for block in islice(blocks, limits.GLANCED_BYTES // BLOCK_BYTES if wanted.glance else None):
            table.add(partial(_columns, block, kinds, layout.separator))
        has_more = any(blocks)
    frame = table.finish()
    frame.attrs["has_more"] = has_more
    return frame


def _columns(
    block: bytes, kinds: dict[str, pa.DataType], separator: str, places: list[int]
) -> list[pa.Array]:
    parsed = pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(column_names=list(kinds), block_size=len(block) + 1, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=kinds, include_columns=[str(place) for place in places]),
    )
    return [cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks() for cells in parsed.columns]


def _blocks(stream: IO[Any], width: int, name: str) -> Iterator[bytes]:
    """Whole lines in UTF-8, so long as each is a whole row."""
    while start := stream.read(BLOCK_BYTES):
        rest = stream.readline(BLOCK_BYTES)
        block = (start + rest).encode() if isinstance(start, str) else start + rest
        if len(rest) == BLOCK_BYTES or b"\0" in block or not _lines_are_rows(block, width, name):
            raise Irregular
        yield block


def _lines_are_rows(block: bytes, width: int, name: str) -> bool:
    letters = np.frombuffer(block, np.uint8)
    ends_line = (letters == ord("\n")) | (letters == ord("\r"))
    lines = int(np.count_nonzero(ends_line))
    # Each empty line becomes a row of cells, so a block of them could outgrow memory.
    if lines * width > 4 * BLOCK_BYTES:
        check_shape(lines // 2, width, name)
        return False
    if b'"' not in block:
        return True
    # Each quote must open at the start of a cell, and close on the same line.
    quotes = np.flatnonzero(letters == ord('"'))
    if len(quotes) % 2 or (np.searchsorted(quotes, np.flatnonzero(ends_line)) % 2).any():
        return False
    opening = quotes[::2]
    return bool(np.isin(letters[opening[opening > 0] - 1], list(f'{SEPARATORS}"\r\n'.encode())).all())


def _evened_blocks(text: IO[str], layout: Layout, name: str) -> Iterator[bytes]:
    """The rows, checked one by one and each made as long as the header."""
    width = len(layout.head.names)
    rows = _checked_rows(_lines(text), layout, name)
    while True:
        block = io.StringIO(newline="")
        writer = csv.writer(block, delimiter=layout.separator)
        for number, row in rows:
            if len(row) != width:
                if any(cell.strip() for cell in row[width:]):
                    raise InputError(
                        f"{name}, row {number}, has {len(row)} cells but the header has {width}. "
                        "Name every column, and put quotes around cells that hold the separator."
                    )
                row = row[:width] + [""] * (width - len(row))
            writer.writerow(row)
            if block.tell() > BLOCK_BYTES:
                break
        if not block.tell():
            return
        yield block.getvalue().encode()


def _lines(text: IO[str]) -> Iterator[str]:
    while line := text.readline(BLOCK_BYTES):
        if len(line) == BLOCK_BYTES:
            raise csv.Error
        yield line


def _rows_and_lines(
    lines: Iterable[str], layout: Layout, strict: bool = False
) -> Iterator[tuple[list[str], list[str]]]:
    spanned: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            spanned.append(line.replace("\0", ""))
            yield spanned[-1]

    separator = layout.separator
    for row in csv.reader(noted(), delimiter=separator, skipinitialspace=separator != " ", strict=strict):
        yield row, spanned
        spanned = []


def _checked_rows(lines: Iterator[str], layout: Layout, name: str) -> Iterator[tuple[int, list[str]]]:
    for number, (row, spanned) in enumerate(_rows_and_lines(lines, layout), start=layout.head.first_row):
        # A quote left open swallows the rows after it, so a row of several lines must be quoted properly.
        if len(spanned) > 1:
            try:
                next(_rows_and_lines(spanned, layout, strict=True))
            except csv.Error:
                raise InputError(f"{name}, row {number}, opens a quote and does not close it.") from None
        yield number, row
