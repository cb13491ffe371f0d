"""Spelling typed values as text, the same way whichever format or notebook they came from."""

import datetime
import math
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.tables.texts import TEXT

# Text is stored as a number only if it would be spelled the same again: 007 and long ids stay text.
PLAIN_NUMBER = re.compile(r"(?=.{1,15}$)(0|-?[1-9][0-9]*|-?(0(?!\.0000)|[1-9][0-9]*)\.[0-9]*[1-9])")


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() and abs(float(value)) < 1e16 else str(value)
    if value is None or value is pd.NaT or value is pd.NA:
        return ""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)


def number_texts(values: np.ndarray) -> pa.Array:
    """Numbers in the shortest spelling that reads back the same. Whole ones, often ids, have no exponent."""
    texts = pc.cast(pa.array(values, from_pandas=True), TEXT)
    if values.dtype.kind == "f":
        long_and_whole = (np.abs(values) >= 1e6) & (np.abs(values) < 1e16) & (np.floor(values) == values)
        if long_and_whole.any():
            digits = pc.cast(pa.array(np.where(long_and_whole, values, 0).astype(np.int64)), TEXT)
            texts = pc.if_else(long_and_whole, digits, texts)
    return texts.fill_null("") if texts.null_count else texts


def value_texts(values: pd.Index | pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.StringDtype):
        texts = pa.array(values.array, TEXT)
        texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
        return texts.fill_null("") if texts.null_count else texts
    if values.dtype.kind in "iuf" and (isinstance(values.dtype, np.dtype) or not values.hasnans):
        return number_texts(values.to_numpy())
    return pa.array([cell_text(value) for value in values], TEXT)


def column_texts(column: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """Each row's place among the column's texts, and those texts. A missing value is ""."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.array.categories
    else:
        codes, values = pd.factorize(column)
    texts = value_texts(values)
    if len(codes) and codes.min() < 0:
        codes = np.where(codes < 0, np.int64(len(texts)), codes)
        texts = pa.concat_arrays([texts, pa.array([""], texts.type)])
    return codes, texts


def typed_cells(cells: pd.Series) -> pd.Series:
    """Numbers, dates, or else text with "" for a blank."""
    if cells.dtype.kind == "M":
        return cells
    if cells.dtype.kind == "f" or (cells.dtype.kind in "iu" and not (cells.abs() >= 10**15).any()):
        return cells.astype(float).replace([np.inf, -np.inf], np.nan)
    codes, encoded = column_texts(cells)
    texts = encoded.to_pylist()
    if any(texts) and all(not text or PLAIN_NUMBER.fullmatch(text) for text in texts):
        return pd.Series(np.array([float(text or "nan") for text in texts])[codes])
    return pd.Series(pd.array(encoded.take(codes), dtype="str"))
