"""Writing one programme's checked submissions, inside a transaction."""

from dataclasses import replace

from django.utils import timezone

from core.errors import InputError
from fieldwork.definition import Definition
from fieldwork.models import Interview, KeptSubmission, Source, State
from fieldwork.recording.history import History, Stored, may_be_of_other_site
from fieldwork.recording.keeping import Refused, find_tombstones, interview_mark, keep, kept_id
from fieldwork.recording.late import caught_up, remember_erased, void_misfiled
from fieldwork.recording.moves import follow_move
from fieldwork.recording.names import find_agents, find_rounds, find_sites, site_named
from fieldwork.recording.outcome import ERASED, Outcome
from fieldwork.recording.register import Entry, Register
from fieldwork.recording.revisions import settle
from fieldwork.recording.sql import Row, insert_rows
from fieldwork.recording.stamps import take_turn
from fieldwork.recording.submissions import Submission

Why = KeptSubmission.Why
CONFLICT = (
    "This id was already used for other content. The first stands, and this one is kept for review. "
    "To correct an interview, send a new id and name the old one in revises."
)
ID_TAKEN = (
    "An interview of another household, date or site has this id. Give the row a new id or, "
    "if the column only numbers the rows, import without it (--map id=)."
)
KEY_TAKEN = "This row looks like an interview outside your sites. Give it its site, or an id of its own."


class Batch:
    """The submissions may come from several senders."""

    def __init__(self, definition: Definition, submissions: list[Submission]) -> None:
        self.definition, self.programme = definition, definition.programme
        self.organisation_id = self.programme.organisation_id
        self.turn = take_turn(self.programme.pk)
        submissions = caught_up(self.organisation_id, self.turn, submissions)
        self.history = History(self.organisation_id)
        self.history.load(_ids(submissions))
        self.submissions = self.history.prepare_imports(submissions, definition)
        self.erased_ids = self._find_erased_ids() if self.turn.has_erasures else set()

        # A repeat needs nothing more looked up. A refused submission must create no site or round, and
        # nor may someone who is limited to sites.
        new = [each for each in self.submissions if not self.history.is_repeat(each)]
        adding = [each for each in new if each.sender.site_ids is None and self._may_be_recorded(each)]
        new_sites = (each.site for each in adding if each.kind != "practice")
        late_sites = (each.site for each in new if each.sender.may_be_late)
        self.sites = find_sites(self.organisation_id, (each.site for each in new), new_sites, late_sites)
        new_rounds = (each.round for each in adding)
        self.rounds = find_rounds(self.programme.pk, (each.round for each in new), new_rounds)
        self.agents = find_agents(self.organisation_id, (each.agent for each in new))
        self.register = Register(self.programme, self.turn, new, self.sites)

        self.rows: list[tuple[Row, Entry | None]] = []
        self.refused: list[Refused] = []
        self.unsettled: set[str] = set()
        self.moving: list[Submission] = []
        self.now = timezone.now()

    def write(self) -> list[Outcome]:
        outcomes = [self._take(submission) for submission in self.submissions]
        self.register.save()
        for row, entry in self.rows:
            row["household_id"] = entry.pk if entry else None
        insert_rows(Interview, [row for row, _ in self.rows])
        settle(self.programme.pk, self.unsettled, self.turn.stamp)
        for correction in self.moving:
            follow_move(correction, self.turn.stamp)
        keep(self.organisation_id, self.programme.pk, self.refused)
        for submission, outcome in zip(self.submissions, outcomes, strict=True):
            if outcome.status == "erased":
                self._note_erased(submission)
        # A kept correction may join two revisions that are stored.
        if links := {each.id for each, *_ in self.refused if each.id and each.revises}:
            settle(self.programme.pk, links, self.turn.stamp)
        return outcomes

    def _note_erased(self, submission: Submission) -> None:
        sender = submission.sender
        known = submission.id in self.erased_ids or submission.id in self.history.by_id
        if sender.source == Source.TABLET and submission.id and not known:
            remember_erased(submission)
            if sender.user and not sender.hand_in:
                void_misfiled(self.programme.pk, sender.user, submission.revises, self.turn.stamp)

    def _find_erased_ids(self) -> set[str]:
        ids = _ids(self.submissions) | {kept_id(each.label or "") for each in self.submissions if not each.id}
        marks = {interview_mark(self.organisation_id, each): each for each in ids}
        return {marks[mark] for mark in find_tombstones(marks)}

    def _may_be_recorded(self, submission: Submission) -> bool:
        conflicts = submission.id in self.history.by_id and not submission.sender.is_import
        return not (
            submission.errors or conflicts or submission.sender.hand_in or submission.id in self.erased_ids
        )

    def _take(self, submission: Submission) -> Outcome:
        stored = self.history.by_id.get(submission.id)
        if stored and may_be_of_other_site(submission, stored):
            return self._refuse(submission, "invalid", Why.INVALID, {"site": KEY_TAKEN})
        if stored and (same := self.history.same_as(submission, stored, self.definition)):
            return self._outcome(submission, "unchanged", same)
        if self._was_erased(submission):
            return Outcome(submission.label, "erased", {"household": ERASED})
        if submission.errors:
            return self._refuse(submission, "invalid", Why.INVALID, submission.errors)
        if stored and not submission.sender.is_import:
            return self._refuse(submission, "conflict", Why.CONFLICT, {"id": CONFLICT})
        if submission.sender.hand_in:
            return self._refuse(submission, "kept", Why.HANDED_IN, {})
        try:
            if stored and self.history.is_other_visit(submission, stored):
                raise InputError(ID_TAKEN, "id")
            if stored:
                return self._revise(submission, stored)
            return self._outcome(submission, "added", self._add(submission))
        except InputError as error:
            return self._refuse(submission, "invalid", Why.INVALID, {error.field or "id": str(error)})

    def _was_erased(self, submission: Submission) -> bool:
        if not self.turn.has_erasures:
            return False
        if self.erased_ids & {submission.id or kept_id(submission.label or ""), submission.revises}:
            return True
        return self.register.was_erased(submission, self.sites.get(submission.site), submission.date)

    def _refuse(self, submission: Submission, status: str, why: str, errors: dict[str, str]) -> Outcome:
        kept = submission.label is not None and (submission.sender.is_device or status == "conflict")
        if kept:
            self.refused.append((submission, str(why), errors))
        return Outcome(submission.label, status, errors, kept)

    def _outcome(self, submission: Submission, status: str, stored: Stored) -> Outcome:
        version = self.definition.by_pk.get(stored.version_id)
        outcome = Outcome(
            submission.label, status, {}, False, version, stored.score, stored.scores, stored.problem
        )
        outcome.overruled = stored.state == State.SUPERSEDED
        return outcome

    def _revise(self, edited: Submission, stored: Stored) -> Outcome:
        parent = self.history.edited_by(edited, stored)
        standing = self.history.standing(stored)
        revision = replace(
            edited,
            id=f"{edited.id[:230]}~{edited.digest[:16]}",
            revises=parent.id,
            reason=edited.reason or "Changed in an imported file",
        )
        outcome = self._outcome(edited, "revised", self._add(revision))
        outcome.overruled = parent is not standing or standing.state == State.VOID
        return outcome

    def _parent_of(self, submission: Submission) -> Stored | None:
        parent = self.history.by_id.get(submission.revises)
        if parent is None:
            return None
        if parent.programme_id != self.programme.pk:
            raise InputError("revises names an interview of another programme.", "revises")
        own = submission.sender.user_id in (parent.agent_id, parent.author_id)
        if not (own or (submission.sender.supervises and submission.sender.reaches(parent.site_id))):
            raise InputError("revises names an interview that you may not correct.", "revises")
        return parent

    def _agent_of(self, submission: Submission, parent: Stored | None) -> int | None:
        sender = submission.sender
        if not submission.agent:
            return parent.agent_id if parent else None if sender.is_import else sender.user_id
        agent_id = self.agents.get(submission.agent)
        if agent_id is None and sender.is_import:  # another tool's name for its enumerator
            submission.attributes.setdefault("agent", submission.agent)
        elif agent_id is None or not (sender.supervises or agent_id == sender.user_id):
            raise InputError(f"You cannot record interviews for “{submission.agent}”.", "agent")
        return agent_id

    def _household_of(self, submission: Submission, site_id: int | None, parent: Stored | None) -> Entry:
        entry = self.register.find(submission, site_id)
        if entry is None:
            entry = self.register.add(submission, site_id)
            entry.attributes = submission.attributes
            # ODK lists no households, so a code that a complete list lacks may be a slip.
            entry.flagged |= self.programme.complete_list and submission.sender.source == Source.OPENROSA
        elif (
            submission.renames
            and submission.revises
            and submission.household_uuid
            and not entry.merged_into
            # The tablet's copy of any other household may be out of date.
            and (parent is None or parent.household == entry.identity)
        ):
            self.register.rename(entry, submission.household, site_id or entry.site_id)
            self.register.changed.add(entry)
        self.register.note_details(entry.standing, submission.details, submission.id)
        return entry

    def _add(self, submission: Submission) -> Stored:
        sender, scored = submission.sender, submission.scored
        assert submission.version
        parent = self._parent_of(submission) if submission.revises else None
        agent_id = self._agent_of(submission, parent)
        if submission.round and submission.round not in self.rounds:
            raise InputError(f"The programme has no round “{submission.round}”.", "round")
        entry, site_id, attributes = None, None, submission.attributes
        if submission.kind != "practice":
            site_id = site_named(sender, self.sites, submission.site)
            entry = self._household_of(submission, site_id, parent)
            site_id, attributes = site_id or entry.standing.site_id, entry.standing.attributes | attributes
            if parent and parent.household != entry.identity:
                self.moving.append(submission)
        root = parent.family if parent else submission.revises
        stored = Stored(
            submission.id,
            submission.digest,
            root,
            "current",
            self.programme.pk,
            entry.identity if entry else None,
            site_id,
            agent_id,
            sender.user_id,
            submission.version.row.pk,
            scored.score,
            scored.scores,
            scored.problem,
        )
        if root or submission.id in self.history.revisions:
            self.unsettled.update((submission.id, root or submission.id))
        self.history.add(stored)
        # Someone limited to sites vouches only for a parent that was there to be checked.
        supervised = sender.supervises and (parent is not None or sender.site_ids is None)
        row = _row(submission, stored)
        row.update(attributes=attributes, supervised=supervised, received_at=self.now, stamp=self.turn.stamp)
        row["round_id"] = self.rounds.get(submission.round)
        self.rows.append((row, entry))
        return stored


def _row(submission: Submission, stored: Stored) -> Row:
    sender = submission.sender
    return {
        "organisation_id": sender.organisation_id,
        "programme_id": stored.programme_id,
        "client_id": stored.id,
        "digest": stored.digest,
        "site_id": stored.site_id,
        "agent_id": stored.agent_id,
        "kind": submission.kind,
        "date": submission.date,
        "size": submission.size,
        "weight": submission.weight,
        "duration": submission.duration,
        "finished_at": submission.finished_at,
        "checks": submission.checks,
        "version_id": stored.version_id,
        "answers": submission.answers,
        "codes": submission.scored.codes,
        "score": stored.score,
        "scores": stored.scores,
        "score_only": submission.scored.score_only,
        "problem": stored.problem,
        "extra": submission.extra,
        "note": submission.note,
        "state": stored.state,
        "revises": submission.revises,
        "root": stored.root,
        "reason": submission.reason,
        "forked": False,
        "source": sender.source,
        "author_id": sender.user_id,
        "device_id": sender.device_id,
    }


def _ids(submissions: list[Submission]) -> set[str]:
    return {each for submission in submissions for each in (submission.id, submission.revises) if each}
