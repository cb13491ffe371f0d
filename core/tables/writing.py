"""Writing tables as CSV, Excel or labelled Stata. Users' text never becomes a formula."""

import codecs
import gzip
import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.errors import InputError
from core.tables.formulas import FORMULA_MARKS, escape_cells
from core.tables.spelling import column_texts, number_texts, value_texts
from core.tables.texts import TEXT, all_bytes

BLOCK_ROWS = 100_000
ENDINGS = (".csv", ".tsv", ".txt", ".gz", ".zip", ".xlsx", ".dta", "")


def write_table(table: pd.DataFrame | Iterable[pd.DataFrame], path: str | Path) -> None:
    """Write a frame, or blocks of rows, in the format that the ending names. A failure keeps the old file."""
    path = Path(path)
    _check_ending(path.name)
    # A pipe or device is written in place; a link keeps pointing at the new content.
    target = path if path.exists() and not path.is_file() else path.resolve()
    draft = target if target.exists() and not target.is_file() else target.with_name(f".{target.name}.part")
    try:
        with draft.open("wb") as file:
            write_to(file, table, path.name)
        if draft != target:
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        if draft != target and draft.exists():
            draft.unlink()


def table_bytes(table: pd.DataFrame | Iterable[pd.DataFrame], name: str) -> bytes:
    """The content of a file called `name`, for a download."""
    _check_ending(name)
    file = io.BytesIO()
    write_to(file, table, name)
    return file.getvalue()


def write_to(file: IO[bytes], table: pd.DataFrame | Iterable[pd.DataFrame], name: str) -> None:
    blocks = [table] if isinstance(table, pd.DataFrame) else table
    ending = Path(name).suffix.lower()
    chunks = csv_chunks(blocks, "\t" if ".tsv" in Path(name.lower()).suffixes else ",")
    if ending == ".xlsx":
        from core.tables.excel_writing import write_excel

        write_excel(file, blocks)
    elif ending == ".dta":
        from core.tables.stata_writing import write_stata

        write_stata(file, blocks)
    elif ending == ".gz":
        with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packed:
            packed.writelines(chunks)
    elif ending == ".zip":
        member = Path(name).stem if Path(name).stem.endswith((".csv", ".tsv")) else f"{Path(name).stem}.csv"
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive, archive.open(member, "w") as entry:
            entry.writelines(chunks)
    else:
        file.writelines(chunks)


def csv_chunks(blocks: Iterable[pd.DataFrame], separator: str = ",") -> Iterator[bytes]:
    """CSV in pieces, for streaming. The first block gives the header."""
    for number, block in enumerate(blocks):
        columns = [_csv_column(cells, separator) for _, cells in block.items()]
        if number == 0:
            names = _safe(pa.array([str(name) for name in block.columns], TEXT), separator)
            header = (separator.join(names.to_pylist()) + "\n").encode()
            # Excel misreads accents without the mark, but some scripts trip on it: add it only where needed.
            plain = header.isascii() and all(bytes(all_bytes(texts)).isascii() for _, texts in columns)
            yield (b"" if plain else codecs.BOM_UTF8) + header
        for start in range(0, len(block), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            cells = [texts[rows] if codes is None else texts.take(codes[rows]) for codes, texts in columns]
            lines = pc.binary_join_element_wise(*cells, pa.scalar(separator, TEXT))
            text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), pa.scalar("\n", TEXT))
            yield text[0].as_buffer().to_pybytes() + b"\n"


def _check_ending(name: str) -> None:
    if Path(name).suffix.lower() not in ENDINGS:
        raise InputError(f"{name} cannot be written in that format. End its name with .csv, .xlsx or .dta.")


def _csv_column(cells: pd.Series, separator: str) -> tuple[np.ndarray | None, pa.Array]:
    """Each row's place among the texts to write, or None if there is a text for each row."""
    if isinstance(cells.dtype, pd.StringDtype):
        return None, _safe(value_texts(cells), separator)
    if cells.dtype == np.float64 and len(pd.unique(cells.to_numpy()[:1000])) > 500:
        return None, number_texts(cells.to_numpy())
    codes, texts = column_texts(cells)
    if len(texts) > len(codes):
        return None, _safe(texts.take(codes), separator)
    return codes, _safe(texts, separator)


def _safe(texts: pa.Array, separator: str) -> pa.Array:
    letters = bytes(all_bytes(texts))
    if any(mark in letters for mark in FORMULA_MARKS.encode()):
        texts = escape_cells(texts)
    # Other separators are quoted too, or a spreadsheet set to them would start a new cell, perhaps a formula.
    marks = f'"\r\n\t;|{separator}'
    if not any(mark in letters for mark in marks.encode()):
        return texts
    quote, nothing = pa.array(['"', ""], TEXT)
    enclosed = pc.binary_join_element_wise(quote, pc.replace_substring(texts, '"', '""'), quote, nothing)
    return pc.if_else(pc.match_substring_regex(texts, f"[{marks}]"), enclosed, texts)
