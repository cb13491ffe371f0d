"""Ids for rows that have none. They are stored, so how they are made must never change."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from core.errors import InputError
from core.tables import distinct, parse_dates, parse_numbers
from core.text import fold
from fieldwork.imports.fields import bare

NUMBER = re.compile(r"([0-9]+)(\.0+)?")


def kind_key(kind: str) -> str:
    return bare(kind).replace("regular", "") if kind else ""


def plain_number(code: str) -> str:
    """7 for 007 and for 7.0. For comparing only: no key is made of it."""
    match = NUMBER.fullmatch(code)
    return (match[1].lstrip("0") or "0") if match else code


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()


def content_keys(frame: pd.DataFrame, days: np.ndarray) -> list[str]:
    return numbered(contents_of(frame, days), {})


def numbered(contents: Iterable[str], before: Mapping[str, int]) -> list[str]:
    """A key for each row, from its content and its place among equal rows, of which some came `before`."""
    seen = Counter(before)
    keys = []
    for content in contents:
        seen[content] += 1
        keys.append(digest(content, str(seen[content])))
    return keys


def contents_of(frame: pd.DataFrame, days: np.ndarray) -> list[str]:
    """Each row's content, whatever the spelling or the order of columns."""
    totals = np.zeros((len(frame), 2), dtype=np.uint64)
    for column in frame.columns:
        name = bare(column)
        if name == "problem" or name.startswith("likelihood"):
            continue
        rows, values = _plain_values(frame, column)
        hashes = [
            hashlib.blake2b(f"{name}\0{value}".encode(), digest_size=16).digest() if value else bytes(16)
            for value in values
        ]
        totals += np.frombuffer(b"".join(hashes), dtype="<u8").reshape(-1, 2)[rows]
    return [f"{first} {second} {day}" for (first, second), day in zip(totals.tolist(), days, strict=True)]


def contents_as_before(frame: pd.DataFrame, days: np.ndarray, earlier: dict[str, list[str]]) -> list[str]:
    """Contents that survive added columns. `earlier` has the columns of each file keyed so far."""
    names = {bare(column) for column in frame.columns}
    for layout in {frozenset(each) for each in earlier.values() if set(each) < names}:
        contents = contents_of(frame[[column for column in frame.columns if bare(column) in layout]], days)
        if digest(*sorted(numbered(contents, {}))) in earlier:
            return contents
    contents = contents_of(frame, days)
    earlier[digest(*sorted(numbered(contents, {})))] = sorted(names)
    return contents


def _plain_values(frame: pd.DataFrame, column: str) -> tuple[np.ndarray, list[str]]:
    """Each cell as a number, else a date, else text. Mending one cell must not change how others read."""
    rows, texts = distinct(frame, column)
    plain = np.array([fold(text) for text in texts], dtype=object)
    unread = np.ones(len(texts), dtype=bool)
    unlabelled = frame.copy(deep=False)
    unlabelled.attrs["codes"] = {}
    for parse in (parse_numbers, parse_dates):
        if not unread[rows].any():
            break
        with suppress(InputError):
            values, faulty = parse(unlabelled, column)
            places, firsts = np.unique(rows, return_index=True)
            read = unread[places] & ~faulty[firsts]
            plain[places[read]] = [
                "" if pd.isna(each) else str(each) for each in values[firsts[read]].tolist()
            ]
            unread[places[read]] = False
    return rows, plain.tolist()
