"""Recognising rows that were imported before, when the file said less or more about them."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from core import limits
from core.text import fold
from fieldwork.imports.interview_rows import InterviewRows
from fieldwork.imports.keys import ROW, kind_key
from fieldwork.imports.rows import Rows
from fieldwork.models import Household, Interview, Source, State
from fieldwork.recording.recognising import codes_in_use
from fieldwork.recording.sql import look_up

VISITS = """client_id, root, state, household_id, date, kind,
    (SELECT "key" FROM core_site WHERE id = found.site_id)"""


def batches(places: np.ndarray) -> Iterator[list[Any]]:
    for start in range(0, len(places), limits.BATCH_ITEMS):
        yield places[start : start + limits.BATCH_ITEMS].tolist()


def as_stored(rows: InterviewRows, ids: Iterable[str]) -> dict[str, str]:
    """Each id by the forms that it is stored in: one that another programme had first gets a suffix."""
    plain = {each: each for each in ids}
    return {f"{each[:170]}@{rows.definition.programme.slug}": each for each in plain} | plain


def stored_originals(rows: InterviewRows, ids: list[str]) -> dict[str, int]:
    """The key of the first interview stored under each of these ids."""
    within, found = ("programme_id", rows.definition.programme.pk), {}
    for chunk in batches(np.array(ids, dtype=object)):
        own = as_stored(rows, chunk)
        found.update({own[id]: pk for pk, id in look_up(Interview, "id, client_id", within, client_id=own)})
    return found


def reject_codes_without_zeros(rows: Rows) -> None:
    """A spreadsheet saves 007 as 7, also where it shows the zeros. One household would become two."""
    numbers = {code for code in rows.cells("household") if code.isdecimal()}
    if not numbers:
        return
    programme = rows.definition.programme
    if padded := {code: code.lstrip("0") for code in numbers if code.startswith("0")}:
        plain = codes_in_use(programme, set(padded.values()) - numbers)
        twins = {code for code in padded if padded[code] in plain}
        reason = (
            "The programme has this code without its zeros. Write it so, or correct the household's code."
        )
    else:
        stored = programme.households.filter(key__startswith="0").values_list("key", flat=True)
        twins = numbers.intersection(key.lstrip("0") for key in stored.iterator())
        reason = "The programme has this code with zeros before it. Put them back, formatted as text."
    if twins := twins - codes_in_use(programme, twins):
        rows.reject(np.array([code in twins for code in rows.cells("household")]), reason)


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


def follow_sites(rows: InterviewRows) -> None:
    """A site is part of a row's key, as two sites may use one code. Adding or dropping it is no new visit."""
    places = np.intersect1d(rows.accepted(), rows.keyed_by_code)
    sites, ids = rows.cells("site"), rows.fields["id"]
    seen = {*rows.mapping.memory["with_site"], *(sites[places] != "").tolist()}
    rows.mapping.memory["with_site"] = sorted(seen)
    if len(seen) < 2:
        return
    in_file, claims = set(ids), {}
    codes, days, kinds = (rows.cells(name) for name in ("household", "date", "kind"))
    for chunk in batches(places):
        stored = _keyed_visits(rows, {fold(codes[place]) for place in chunk})
        for place in chunk:
            rivals = stored[fold(codes[place]), days[place]]
            site, kind = fold(sites[place]), kind_key(kinds[place])
            fitting = [
                first_id
                for first_id, its_kind, its_site in rivals
                if first_id == ids[place] or (its_kind == kind and (not site or its_site in (None, site)))
            ]
            if len(fitting) == 1 and fitting[0] not in in_file:
                claims[place] = fitting[0]
    claimants = Counter(first_id for first_id, _ in {(each, ids[place]) for place, each in claims.items()})
    for place, first_id in claims.items():
        if claimants[first_id] == 1:
            ids[place] = first_id


def _keyed_visits(rows: InterviewRows, keys: set[str]) -> dict[tuple[str, str], list[Any]]:
    """The id, kind and site of these households' imported visits, by household and date."""
    within = ("programme_id", rows.definition.programme.pk)
    households = dict(look_up(Household, 'id, "key"', within, key=keys))
    visits = defaultdict(list)
    for client_id, root, state, household, day, kind, site in look_up(
        Interview, VISITS, None, household_id=households
    ):
        first_id = (root or client_id).partition("@")[0]
        if state != State.SUPERSEDED and first_id.startswith(ROW):
            visits[households[household], day.isoformat()].append((first_id, kind_key(kind), site))
    return visits
