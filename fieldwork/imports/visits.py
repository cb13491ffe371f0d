"""Finding a row's visit under another id: a key changes with code and site, and ids come and go."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from django.db.models import Q

from core import limits
from core.models import Site
from core.text import fold
from fieldwork.definition import Version
from fieldwork.imports.earlier import batches, stored_originals
from fieldwork.imports.interview_rows import InterviewRows
from fieldwork.imports.keys import NUMBER, digest, kind_key, plain_number
from fieldwork.models import Household, IdLink, Interview, Programme, Source, State
from fieldwork.recording import Sender
from fieldwork.recording.history import ROW, SITE
from fieldwork.recording.names import hex_of
from fieldwork.recording.sql import look_up

VISITS = f"client_id, root, source, state, version_id, codes, household_id, date, kind, {SITE}"
RECORDS = f'id, COALESCE(merged_into_id, id), "key", uuid, {SITE}'
SEVERAL = "This code has several interviews on this day. Give the row its id or site."
# A key, a number or a copy from another programme. Any other id has only one form.
CHANGEABLE = re.compile(rf"{ROW}.*|{NUMBER.pattern}|.*@.*")


class Visit(NamedTuple):
    """As one revision gave it."""

    id: str
    imported: bool
    counts: bool
    version: Version
    codes: str
    kind: str
    sites: set[str]  # where it was made, and where the household is now
    uuids: set[str]


def follow_visits(sender: Sender, rows: InterviewRows) -> None:
    """Give a row its earlier id, where its household's visit of that day was imported under another."""
    places, ids = _may_be_known(rows), rows.fields["id"]
    if not len(places):
        return
    finder, in_file = _Finder(sender, rows), set(ids)
    claims = defaultdict(list)
    for chunk in batches(places):
        stored = stored_originals(rows, ids[chunk].tolist())
        for place, fitting in finder.fitting([each for each in chunk if ids[each] not in stored]).items():
            if len(fitting) == 1 and in_file.isdisjoint(fitting):
                (visit,) = fitting.values()
                claims[visit.id].append((place, visit))
            elif len(fitting.keys() - in_file) > 1 and ids[place].startswith(ROW):
                rows.faults[place] = SEVERAL
    named, programme = [], rows.definition.programme
    for first_id, rivals in claims.items():
        claimants = [ids[place] for place, _ in rivals]
        if len(set(claimants)) > 1:
            claimants = [ids[place] for place, visit in rivals if finder.same_answers(place, visit)]
        for own in claimants[:1]:
            ids[[place for place, _ in rivals if ids[place] == own]] = first_id
            if first_id.startswith(ROW) and not own.startswith(ROW):
                # Otherwise every further id of that household and day would replace it.
                named.append(IdLink(programme=programme, mark=digest(first_id), client_id=own[:255]))
    IdLink.objects.bulk_create(named, limits.BATCH_ITEMS, ignore_conflicts=True)


def _may_be_known(rows: InterviewRows) -> np.ndarray:
    """The rows worth looking up. For a large file, reading the programme's days first costs less."""
    places = rows.accepted()
    places = places[~rows.uncoded[places]]
    if len(places) <= limits.BATCH_ITEMS:
        return places
    stored = rows.definition.programme.interviews.order_by().values_list("date", flat=True).distinct()
    changeable = np.array([bool(CHANGEABLE.fullmatch(each)) for each in rows.fields["id"][places]])
    chosen = np.zeros(len(places), dtype=bool)
    for own, visits in (
        (changeable, stored),
        (~changeable, stored.filter(Q(client_id__startswith=ROW) | Q(client_id__contains="@"))),
    ):
        if own.any():
            days = set(map(str, visits))
            chosen[own] = [day in days for day in rows.fields["date"][places[own]]]
    return places[chosen]


class _Finder:
    def __init__(self, sender: Sender, rows: InterviewRows) -> None:
        self.rows, self.programme = rows, rows.definition.programme
        self.cells = [rows.cells(name) for name in ("id", "household_uuid", "date", "kind", "site")]
        self.own_sites = set(Site.objects.filter(pk__in=sender.site_ids or ()).values_list("key", flat=True))
        programmes = Programme.objects.filter(organisation=self.programme.organisation_id)
        self.slugs = set(programmes.values_list("slug", flat=True))

    def fitting(self, places: list[int]) -> dict[int, dict[str, Visit]]:
        """The visits that each row may be, by their ids."""
        keys = [fold(code) for code in self.rows.fields["household"][places]]
        visits = self._visits(set(keys))
        given = self._ids_given({visit.id for each in visits.values() for visit in each})
        found: dict[int, dict[str, Visit]] = defaultdict(dict)
        for place, key in zip(places, keys, strict=True):
            id, uuid, day, kind, site = (cells[place] for cells in self.cells)
            sites = {fold(site)} if site else self.own_sites
            for visit in visits.get((key, day), ()):
                if (
                    visit.kind == kind_key(kind)
                    and (not sites or not visit.sites or sites & visit.sites)
                    and (not uuid or uuid.lower().replace("-", "") in visit.uuids)
                    and self._may_be(place, self._plain(id), visit, given.get(visit.id, visit.id))
                ):
                    found[place][visit.id] = visit
        return found

    def same_answers(self, place: int, visit: Visit) -> bool:
        (item,) = self.rows.items(np.array([place]))
        return visit.codes == (visit.version.score(item["answers"]).codes if "answers" in item else "")

    def _may_be(self, place: int, own: str, visit: Visit, given: str) -> bool:
        """Two ids that people or tools gave are two interviews, unless only their spelling differs."""
        other = self._plain(given)
        if own in (other, self._plain(visit.id)):
            return True
        keyless = visit.imported and (own.startswith(ROW) or other.startswith(ROW))
        # A visit that was voided or mended may have been made again, or been another household's.
        return keyless and (visit.counts or self.same_answers(place, visit))

    def _plain(self, id: str) -> str:
        """Without zeros, and without the suffixes that it got in other programmes."""
        before, at, slug = id.rpartition("@")
        return self._plain(before) if at and slug in self.slugs else plain_number(id)

    def _ids_given(self, ids: set[str]) -> dict[str, str]:
        """The id that a later file gave to a visit that came without one."""
        marks = {digest(each): each for each in ids if each.startswith(ROW)}
        found = look_up(IdLink, "mark, client_id", ("programme_id", self.programme.pk), mark=marks)
        return {marks[mark]: given for mark, given in found}

    def _visits(self, keys: set[str]) -> dict[tuple[str, str], list[Visit]]:
        """The visits to the families that have these codes, by code and date."""
        named = look_up(Household, RECORDS, ("programme_id", self.programme.pk), key=keys)
        families = {family for _, family, *_ in named}
        family_of, records = {}, defaultdict(list)
        for pk, family, *record in look_up(Household, RECORDS, None, id=families, merged_into_id=families):
            family_of[pk] = family
            records[family].append(record)
        visits = defaultdict(list)
        ever_in: dict[str, set[str]] = defaultdict(set)
        found = look_up(Interview, VISITS, None, household_id=family_of)
        for client_id, root, source, state, version, codes, household, day, kind, site in found:
            its_keys, uuids, homes = zip(*records[family_of[household]], strict=True)
            first_id = (root or client_id).removesuffix(f"@{self.programme.slug}")
            sites = set(filter(None, (site, *homes)))
            ever_in[first_id].update(sites)
            visit = Visit(
                first_id,
                source == Source.IMPORT or first_id.startswith(ROW),
                state == State.CURRENT,
                self.rows.definition.by_pk[version],
                codes,
                kind_key(kind),
                sites or ever_in[first_id],  # which a later revision may yet fill
                set(map(hex_of, uuids)),
            )
            for key in its_keys:
                visits[key, day.isoformat()].append(visit)
        return visits
