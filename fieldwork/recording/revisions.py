"""Which revision of an interview stands.

That depends on the set of revisions and voids, not on the order in which they arrived.
"""

import datetime
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from core import audit
from core.models import User
from fieldwork.models import Interview, KeptSubmission, Source, State, Void
from fieldwork.recording.keeping import kept_id
from fieldwork.recording.sql import Row, look_up, update_rows

COLUMNS = """
    id, client_id, revises, agent_id, author_id, supervised, source, finished_at,
    EXISTS (SELECT 1 FROM fieldwork_void WHERE interview_id = found.id AND lifted_at IS NULL),
    state, root, first_pk, forked
"""


@dataclass(slots=True)
class Revision:
    pk: int
    id: str
    revises: str
    agent_id: int | None
    author_id: int | None
    supervised: bool
    source: str
    finished_at: datetime.datetime | None
    voided: bool
    stored: tuple[Any, ...]
    depth: int = 0
    last_correction: int = 0  # the newest supervisor's correction in its line of descent
    is_leaf: bool = True

    @property
    def root(self) -> str:
        """As stored."""
        return str(self.stored[1])

    def may_revise(self, parent: "Revision") -> bool:
        return self.supervised or self.author_id in (parent.agent_id, parent.author_id)

    def rank(self) -> tuple[Any, ...]:
        """In a fork, a supervisor's word wins, then the longer history, then the later edit."""
        return self.last_correction, self.depth, self.supervised, str(self.finished_at or ""), self.id


class Link(NamedTuple):
    """A correction as it was kept for review."""

    revises: str
    author_id: int | None


def settle(programme_id: int, roots: set[str], stamp: int) -> None:
    """Bring the state of these interviews and of all their revisions up to date."""
    changes: list[Row] = []
    for root, family in _families(_load(programme_id, roots)).items():
        changes.extend({**change, "stamp": stamp} for change in _changes(root, family))
    update_rows(Interview, changes)


def add_void(actor: User | None, interview: Interview, reason: str, stamp: int) -> Void:
    """For a caller that holds the programme's turn."""
    void = Void.objects.create(interview=interview, reason=reason, author=actor)
    settle(interview.programme_id, {interview.root or interview.client_id}, stamp)
    audit.record(actor, "void_interview", interview, void=void.pk)
    return void


def _load(programme_id: int, roots: set[str]) -> dict[str, Revision]:
    """A correction that is only kept for review still joins the revisions before and after it."""
    revisions: dict[str, Revision] = {}
    skips: dict[str, str] = {}
    asked: set[str] = set()
    while roots := roots - asked:
        asked |= roots
        rows = look_up(Interview, COLUMNS, ("programme_id", programme_id), client_id=roots, root=roots)
        revisions |= {row[1]: Revision(*row[:9], stored=row[9:]) for row in rows}  # type: ignore[misc]
        missing = {*(each.revises for each in revisions.values()), *skips.values()} - {"", *revisions}
        skips |= {id: link.revises for id, link in _kept_links(programme_id, missing - skips.keys()).items()}
        roots = {*skips.values(), *(each.root for each in revisions.values())} - {""}
    joined = {
        each.id for each in revisions.values() if each.revises in skips and each.revises not in revisions
    }
    for id, link in _kept_links(programme_id, joined).items():
        if link.revises == revisions[id].revises:  # accepted under review, with the right of its sender
            revisions[id].author_id = link.author_id
    for revision in revisions.values():
        passed = {revision.id}
        while (
            revision.revises in skips and revision.revises not in revisions and revision.revises not in passed
        ):
            passed.add(revision.revises)
            revision.revises = skips[revision.revises]
        if revision.revises not in revisions and revision.root in revisions:  # the link has been erased
            revision.revises = revision.root
    return revisions


def _kept_links(programme_id: int, ids: set[str]) -> dict[str, Link]:
    columns, links = "id, client_id, content, author_id", {}
    kept = look_up(KeptSubmission, columns, ("programme_id", programme_id), client_id=ids)
    for _, client_id, content, author_id in sorted(kept):
        if (parent := orjson.loads(content).get("revises")) and isinstance(parent, str):
            links[client_id] = Link(kept_id(parent), author_id)
    return links


def _families(revisions: dict[str, Revision]) -> dict[str, list[Revision]]:
    parents = {
        revision.id: parent
        for revision in revisions.values()
        if (parent := revisions.get(revision.revises)) and revision.may_revise(parent)
    }
    _cut_circles(parents)
    children = defaultdict(list)
    for child, parent in parents.items():
        children[parent.id].append(revisions[child])
        parent.is_leaf = False

    families = defaultdict(list)
    for top in revisions.values():
        if top.id in parents:
            continue
        awaits_parent = top.revises and top.revises not in revisions
        descendants = [top]
        for revision in descendants:
            if revision.source == Source.CORRECTION:
                revision.last_correction = max(revision.last_correction, revision.pk)
            for child_revision in children[revision.id]:
                child_revision.depth = revision.depth + 1
                child_revision.last_correction = revision.last_correction
                descendants.append(child_revision)
        families[top.revises if awaits_parent else top.id].extend(descendants)
    return families


def _cut_circles(parents: dict[str, Revision]) -> None:
    """Where interviews claim to revise each other, the lowest id counts as the original."""
    walk_of: dict[str, str] = {}
    for start in list(parents):
        path, current = [], start
        while current in parents and current not in walk_of:
            walk_of[current] = start
            path.append(current)
            current = parents[current].id
        if path and walk_of.get(current) == start:
            del parents[min(path[path.index(current) :])]


def _changes(root: str, family: list[Revision]) -> Iterator[Row]:
    leaves = [revision for revision in family if revision.is_leaf]
    standing = max(leaves, key=Revision.rank)
    voided = any(revision.voided for revision in family)
    # A correction made after a rival arrived has settled the matter.
    disputed = any(leaf is not standing and leaf.pk > standing.last_correction for leaf in leaves)
    first_pk = min(revision.pk for revision in family)
    for revision in family:
        stands = revision is standing
        wanted = {
            "state": (State.VOID if voided else State.CURRENT).value if stands else State.SUPERSEDED.value,
            "root": "" if revision.id == root else root,
            "first_pk": None if revision.pk == first_pk else first_pk,
            "forked": stands and disputed and not voided,
        }
        if tuple(wanted.values()) != revision.stored:
            yield {"id": revision.pk, **wanted}
