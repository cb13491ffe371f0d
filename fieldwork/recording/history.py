"""The interviews already stored that a batch repeats, revises or completes."""

import datetime
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from uuid import UUID

import orjson

from core.text import fold
from fieldwork.definition import Definition, Version
from fieldwork.models import Interview, Source, State
from fieldwork.recording.names import hex_of
from fieldwork.recording.sql import look_up
from fieldwork.recording.submissions import Submission

COLUMNS = """client_id, digest, root, state, programme_id, household_id, site_id, agent_id, author_id,
    version_id, score, scores, problem, source, id"""
SITE = '(SELECT "key" FROM core_site WHERE id = found.site_id)'
VALUES = f"""client_id, date, kind, size, weight, codes, round_id, extra, attributes,
    (SELECT "key" FROM fieldwork_household WHERE id = found.household_id),
    (SELECT standing."key" FROM fieldwork_household own JOIN fieldwork_household standing
        ON standing.id = own.merged_into_id WHERE own.id = found.household_id),
    {SITE},
    (SELECT uuid FROM fieldwork_household WHERE id = found.household_id)"""
LONGEST_ROW_NUMBER = 12
ROW = "row-"  # starts the id of an imported row that has none
UNLISTED = "Unlisted "  # starts the code of an imported row that has none


class Values(NamedTuple):
    date: datetime.date
    kind: str
    size: int | None
    weight: float | None
    codes: str
    round_id: int | None
    extra: str
    attributes: str
    key: str | None
    standing_key: str | None
    site: str | None
    uuid: UUID | str | None

    def is_of(self, row: Submission) -> bool:
        return fold(row.household) in (self.key, self.standing_key)

    def may_be_of(self, row: Submission) -> bool:
        return self.is_of(row) or row.household.startswith(UNLISTED)

    def is_unlike(self, row: Submission) -> bool:
        """Whether the row differs by more than one mended slip."""
        other_household, other_day = not self.is_of(row), row.date != self.date
        other_answers = row.scored.codes != self.codes
        if row.site and self.site and fold(row.site) != self.site:
            return other_household or other_day or other_answers
        # A row without a code has one made from its id, which says nothing.
        return other_day and (other_household or (other_answers and row.household.startswith(UNLISTED)))


@dataclass(slots=True)
class Stored:
    id: str
    digest: str
    root: str
    state: str
    programme_id: int
    household: int | str | None  # as `Entry.identity`
    site_id: int | None
    agent_id: int | None
    author_id: int | None
    version_id: int
    score: int | None
    scores: str
    problem: str
    source: str = ""
    pk: int = 0  # 0 until it is saved

    @property
    def family(self) -> str:
        return self.root or self.id


class History:
    def __init__(self, organisation_id: int) -> None:
        self._within = ("organisation_id", organisation_id)
        self.by_id: dict[str, Stored] = {}
        self.revisions: dict[str, list[Stored]] = defaultdict(list)  # by root, without the original
        self._values: dict[str, Values] = {}
        self._respelt: dict[tuple[str, str], Stored] = {}  # rows that say nothing new, by id and digest

    def load(self, ids: set[str]) -> None:
        for row in look_up(Interview, COLUMNS, self._within, client_id=ids, root=ids):
            if row[0] not in self.by_id:
                self.add(Stored(*row))

    def add(self, stored: Stored) -> None:
        self.by_id[stored.id] = stored
        if stored.root:
            self.revisions[stored.root].append(stored)

    def family_of(self, stored: Stored) -> list[Stored]:
        original = self.by_id.get(stored.family)
        members = [*([original] if original else []), *self.revisions.get(stored.family, ())]
        return [member for member in members if member.programme_id == stored.programme_id]

    def standing(self, stored: Stored) -> Stored:
        members = reversed(self.family_of(stored))
        return next((member for member in members if member.state != State.SUPERSEDED), stored)

    def is_repeat(self, submission: Submission) -> bool:
        stored = self.by_id.get(submission.id)
        respelt = submission.sender.is_import and (submission.id, submission.digest) in self._respelt
        return respelt or (stored is not None and stored.digest == submission.digest)

    def _still_stands(self, row: Submission) -> bool:
        stored = self.by_id[row.id]
        return stored.digest == row.digest and stored.state != State.SUPERSEDED

    def prepare_imports(self, submissions: list[Submission], definition: Definition) -> list[Submission]:
        """A file may serve two programmes. Its rows get ids of their own in the second."""
        programme, prepared, moved = definition.programme, list(submissions), set()
        for place, submission in enumerate(submissions):
            stored = self.by_id.get(submission.id)
            if stored and stored.programme_id != programme.pk and submission.sender.is_import:
                prepared[place] = replace(submission, id=f"{stored.id[:170]}@{programme.slug}", revises="")
                moved.add(prepared[place].id)
        self.load(moved)
        edited = {
            place: self.by_id[each.id]
            for place, each in enumerate(prepared)
            if each.id in self.by_id and each.sender.is_import and not self._still_stands(each)
        }
        self._load_families(edited.values())
        for place, stored in edited.items():
            prepared[place] = self._completed(prepared[place], stored, definition)
        return prepared

    def edited_by(self, row: Submission, stored: Stored) -> Stored:
        """The revision that a changed row replaces.

        A file knows nothing of a supervisor's correction, so its edit is a rival to that one. Our own
        export, which has UUIDs, does know.
        """
        standing = self.standing(stored)
        if standing.source != Source.CORRECTION or "household_uuid" in row.sent:
            return standing
        imported = (member for member in self.family_of(stored) if member.source == Source.IMPORT)
        return max(imported, key=lambda member: member.pk, default=standing)

    def _completed(self, row: Submission, stored: Stored, definition: Definition) -> Submission:
        """An edited row, with what it leaves blank filled in: its file may have lost a column."""
        parent = self.edited_by(row, stored)
        row = _with_card(row, definition.by_pk.get(parent.version_id))
        if same := self.same_as(row, stored, definition):
            self._respelt[row.id, row.digest] = same
            return row
        known = self._values.get(parent.id)
        if known is None or known.kind != row.kind or self.is_other_visit(row, stored):
            return row
        same_code = known.may_be_of(row)
        if same_code and known.uuid and fold(row.site) in ("", known.site):
            # By its UUID, since the household may have moved or come to share its code.
            row = replace(row, household_uuid=row.household_uuid or hex_of(known.uuid))
        if same_code and (not known.uuid or row.household_uuid in ("", hex_of(known.uuid))):
            attributes = orjson.loads(known.attributes)
            if row.agent:
                attributes.pop("agent", None)
            row = replace(row, site=row.site or known.site or "", attributes=attributes | row.attributes)
        # A size of 4 is not kept beside an answer that has changed to "Six or more".
        outdated = row.version and row.version.contradicts(known.size, row.scored.codes)
        named = definition.round_of(known.round_id, known.date) if known.round_id else None
        return replace(
            row,
            size=row.size or (None if outdated else known.size),
            weight=row.weight or known.weight,
            round=row.round or (named.name if named else ""),
            extra=orjson.loads(known.extra) | row.extra,
        )

    def same_as(self, submission: Submission, stored: Stored, definition: Definition) -> Stored | None:
        """The stored interview that a submission with a known id repeats, if any."""
        if not submission.sender.is_import or self._still_stands(submission):
            return stored if stored.digest == submission.digest else None
        if same := self._respelt.get((submission.id, submission.digest)):
            return same
        for member in (self.standing(stored), *self.family_of(stored)):
            if member.digest == submission.digest or self._says_the_same(member, submission, definition):
                return member
        return None

    def is_other_visit(self, row: Submission, stored: Stored) -> bool:
        """Each month or site may number its rows from 1. As revisions, they would replace the others."""
        ids = {stored.id, self.standing(stored).id} & self._values.keys()
        known = [self._values[each] for each in ids]
        return bool(known) and _has_short_id(row) and all(values.is_unlike(row) for values in known)

    def _load_families(self, edited: Collection[Stored]) -> None:
        """Get what an import needs to tell an edited row from one that is only written differently."""
        self.load({stored.root for stored in edited if stored.root})
        ids = {each.id for stored in edited for each in self.family_of(stored)}
        found = look_up(Interview, VALUES, self._within, client_id=ids)
        self._values = {row[0]: Values(*row[1:]) for row in found}

    def _says_the_same(self, stored: Stored, submission: Submission, definition: Definition) -> bool:
        """Whether a row adds nothing to a stored interview, as when our own export is imported again."""
        if stored.id not in self._values or submission.errors or submission.version is None:
            return False
        known = self._values[stored.id]
        in_round = definition.round_of(known.round_id, known.date)
        scored = submission.scored
        return (
            (submission.date, submission.kind) == (known.date, known.kind)
            and submission.version.row.pk == stored.version_id
            and (scored.codes, scored.score, scored.scores) == (known.codes, stored.score, stored.scores)
            and (known.may_be_of(submission) or known.kind == "practice")
            and submission.size in (None, known.size)
            and submission.weight in (None, known.weight)
            and fold(submission.site) in ("", known.site)
            and fold(submission.round) in ("", fold(in_round.name) if in_round else "")
            and _is_part(submission.extra, orjson.loads(known.extra))
            and _is_part(submission.attributes, orjson.loads(known.attributes))
        )


def _has_short_id(row: Submission) -> bool:
    return len(row.id.partition("@")[0]) <= LONGEST_ROW_NUMBER


def may_be_of_other_site(row: Submission, stored: Stored) -> bool:
    """Two supervisors' files may use the same codes or row numbers, and name no site."""
    sender = row.sender
    if not sender.is_import or row.site or stored.site_id is None or sender.reaches(stored.site_id):
        return False
    return row.id.startswith(ROW) or _has_short_id(row)


def _with_card(row: Submission, version: Version | None) -> Submission:
    """A row that names no card keeps its first one, if its answers still fit, and not a later version."""
    if row.card or not row.answers or version is None or version is row.version:
        return row
    scored = version.score(row.answers)
    return row if scored.problem and not row.scored.problem else replace(row, version=version, scored=scored)


def _is_part(sent: dict[str, Any], stored: dict[str, Any]) -> bool:
    return all(
        value == stored.get(name) or str(value) == str(stored.get(name)) for name, value in sent.items()
    )
