"""The file of rejected rows, which comes back mended."""

import numpy as np
import pandas as pd

from core.tables import table_bytes
from fieldwork.imports.earlier import stored_originals
from fieldwork.imports.interview_rows import InterviewRows
from fieldwork.imports.keys import numbered
from fieldwork.imports.rows import Rows
from fieldwork.recording.history import ROW

NUMBER, REASON, MARK = ADDED = ["rejected_row", "rejected_because", "rejected_mark"]


def without_added_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A mended row must read as it would in the mended original."""
    marks = frame[MARK].tolist() if MARK in frame else []
    frame = frame.drop(columns=ADDED, errors="ignore")
    frame.attrs["mark"] = max((int(mark) for mark in marks if mark.isdecimal() and len(mark) < 19), default=0)
    return frame


def rejected_file(rows: Rows, erased: list[int]) -> bytes:
    places = sorted(rows.faults)
    table = rows.frame.iloc[places].astype(str)
    added = pd.DataFrame({NUMBER: table.index, REASON: [rows.faults[place] for place in places]}, table.index)
    if isinstance(rows, InterviewRows):
        if "date" not in rows.mapping.columns and "date" not in table and not rows.dated_today:
            table["date"] = rows.fields["date"][places]
        if rows.contents:
            originals = stored_originals(rows, rows.fields["id"][rows.accepted()].tolist())
            added[MARK] = max([rows.frame.attrs["mark"], *originals.values()])
    # An erased household must not be stored again, not even here.
    table.loc[np.isin(places, erased)] = ""
    return table_bytes(pd.concat([added, table], axis=1), "rejected.csv")


def number_mended_rows(rows: InterviewRows) -> None:
    """A row without id or code is known by its content and its place among equal rows.

    A mended row comes behind the equal ones of its first file, which are stored up to the file's mark.
    It so gets the key that it has in the mended original, and importing both doubles nothing.
    """
    mark = rows.frame.attrs["mark"]
    if not (mark and rows.contents):
        return
    before = dict.fromkeys(rows.contents.values(), 0)
    open_ended = list(before)
    while open_ended:
        ids = [ROW + key for key in numbered(open_ended, before)]
        stored = stored_originals(rows, ids)
        open_ended = [each for each, id in zip(open_ended, ids, strict=True) if 0 < stored.get(id, 0) <= mark]
        before.update({each: before[each] + 1 for each in open_ended})
    all_ids = rows.fields["id"].copy()
    all_ids[list(rows.contents)] = [ROW + key for key in numbered(rows.contents.values(), before)]
    rows.set_ids(all_ids)
