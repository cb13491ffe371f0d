"""Recognising rows that were imported before, when the file said less or more about them."""

import datetime
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from core import limits
from fieldwork.imports.interview_rows import InterviewRows
from fieldwork.models import Interview, Source
from fieldwork.recording.sql import look_up


def batches(places: np.ndarray) -> Iterator[list[Any]]:
    for start in range(0, len(places), limits.BATCH_ITEMS):
        yield places[start : start + limits.BATCH_ITEMS].tolist()


def as_stored(rows: InterviewRows, ids: Iterable[str]) -> dict[str, str]:
    """Each id by the forms that it is stored in: one that another programme had first gets a suffix."""
    plain = {each: each for each in ids}
    return {f"{each[:170]}@{rows.definition.programme.slug}": each for each in plain} | plain


def stored_originals(rows: InterviewRows, ids: list[str]) -> dict[str, int]:
    """The key of the first interview stored under each of these ids."""
    within = ("programme_id", rows.definition.programme.pk)
    found: dict[str, int] = {}
    for chunk in batches(np.array(ids, dtype=object)):
        found.update(look_up(Interview, "client_id, id", within, client_id=chunk))
        own = as_stored(rows, (id for id in chunk if id not in found))
        found.update({own[id]: pk for id, pk in look_up(Interview, "client_id, id", within, client_id=own)})
    return found


def keep_first_dates(rows: InterviewRows) -> None:
    """A file without dates is dated today, but importing it again next week must not move its rows."""
    programme, ids = rows.definition.programme, rows.fields["id"]
    within, columns = ("programme_id", programme.pk), "id, client_id, root, source, date"
    for chunk in batches(rows.accepted()):
        own = as_stored(rows, ids[chunk])
        days: dict[str, datetime.date] = {}
        for _, client_id, root, source, day in sorted(
            look_up(Interview, columns, within, client_id=own, root=own)
        ):
            # A supervisor's correction is not what the file said, and the row would count as an edit.
            if not root or source == Source.IMPORT:
                days[own.get(root) or own[client_id]] = day
        for place in chunk:
            if ids[place] in days:
                rows.fields["date"][place] = days[ids[place]].isoformat()
