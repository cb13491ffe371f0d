"""Recognising rows that were imported before, when the file said less or more about them."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from core import limits
from core.text import fold
from fieldwork.imports.interview_rows import InterviewRows
from fieldwork.imports.keys import ROW, kind_key, plain_number
from fieldwork.models import Household, Interview, Source
from fieldwork.recording.names import hex_of
from fieldwork.recording.sql import look_up

SITE = '(SELECT "key" FROM core_site WHERE id = found.site_id)'
VISITS = f"client_id, root, source, household_id, date, kind, {SITE}"
RECORDS = f'id, COALESCE(merged_into_id, id), "key", uuid, {SITE}'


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


def follow_visits(rows: InterviewRows) -> None:
    """Give a row its earlier id, where the same household's visit of that day was imported under another.

    A key changes with the code and site, and a file may gain, lose or respell its ids.
    """
    ids, programme = rows.fields["id"], rows.definition.programme
    visited = set(map(str, programme.interviews.order_by().values_list("date", flat=True).distinct()))
    in_file, claims = set(ids), {}
    names = ("household", "household_uuid", "date", "kind", "site")
    codes, uuids, days, kinds, sites = map(rows.cells, names)
    places = np.flatnonzero(~rows.uncoded & np.array([day in visited for day in days]))
    for chunk in batches(np.intersect1d(rows.accepted(), places)):
        stored = stored_originals(rows, ids[chunk].tolist())
        strays = [place for place in chunk if ids[place] not in stored]
        visits = _visits(rows, {fold(codes[place]) for place in strays})
        for place in strays:
            fitting = {
                visit.id
                for visit in visits.get((fold(codes[place]), days[place]), ())
                if visit.kind == kind_key(kinds[place])
                and (not sites[place] or not visit.sites or fold(sites[place]) in visit.sites)
                and (not uuids[place] or uuids[place].lower().replace("-", "") in visit.uuids)
                and _may_be(ids[place], visit)
            }
            if len(fitting) == 1 and fitting.isdisjoint(in_file):
                claims[place] = fitting.pop()
            elif len(fitting - in_file) > 1 and ids[place].startswith(ROW):
                rows.faults[place] = (
                    "This code has several interviews on this day. Give the row its id or site."
                )
    claimants = Counter(first_id for first_id, _ in {(each, ids[place]) for place, each in claims.items()})
    for place, first_id in claims.items():
        if claimants[first_id] == 1:
            ids[place] = first_id


class _Visit(NamedTuple):
    id: str
    imported: bool
    kind: str
    sites: set[str]  # where it was made, and where the household is now
    uuids: set[str]


def _may_be(id: str, visit: _Visit) -> bool:
    """Two ids that people or tools gave are two interviews, unless only their spelling differs."""
    own, other = (plain_number(each.partition("@")[0]) for each in (id, visit.id))
    return own == other or (visit.imported and (own.startswith(ROW) or other.startswith(ROW)))


def _visits(rows: InterviewRows, keys: set[str]) -> dict[tuple[str, str], list[_Visit]]:
    """The visits to the families that have these codes, by code and date, as each revision gave them."""
    programme = rows.definition.programme
    named = look_up(Household, RECORDS, ("programme_id", programme.pk), key=keys)
    families = {family for _, family, *_ in named}
    family_of, records = {}, defaultdict(list)
    for pk, family, *record in look_up(Household, RECORDS, None, id=families, merged_into_id=families):
        family_of[pk] = family
        records[family].append(record)
    visits = defaultdict(list)
    found = look_up(Interview, VISITS, None, household_id=family_of)
    for client_id, root, source, household, day, kind, site in found:
        codes, uuids, sites = zip(*records[family_of[household]], strict=True)
        first_id = (root or client_id).removesuffix(f"@{programme.slug}")
        imported = source == Source.IMPORT or first_id.startswith(ROW)
        visit = _Visit(
            first_id, imported, kind_key(kind), set(filter(None, (site, *sites))), set(map(hex_of, uuids))
        )
        for code in codes:
            visits[code, day.isoformat()].append(visit)
    return visits
