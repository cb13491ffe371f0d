"""A device sends late. Meanwhile a household may have been changed or erased."""

from dataclasses import replace

from django.db.models import F, Q
from django.utils import timezone

from core.models import User
from fieldwork.models import Interview, KeptSubmission, Source, State, Tombstone
from fieldwork.recording.keeping import filing_mark, find_tombstones, interview_mark
from fieldwork.recording.revisions import add_void
from fieldwork.recording.stamps import Turn
from fieldwork.recording.submissions import Submission

CHANGED = (
    "The agent mended this household's code or site, but it has been listed or edited since they registered "
    "it. If the record is now another family's, dismiss this and correct the interview instead."
)
MISFILED = "The agent corrected it to another household, which had been erased."


def caught_up(organisation_id: int, turn: Turn, submissions: list[Submission]) -> list[Submission]:
    """The submissions, with tablets' corrections fitted to what the office has done since."""
    if not any(map(_may_move, submissions)):
        return submissions
    if turn.has_erasures:
        submissions = _past_erased_parents(organisation_id, submissions)
    return _without_stale_renames(organisation_id, submissions)


def _may_move(submission: Submission) -> bool:
    """A tablet's correction, sent by itself or accepted under review."""
    return bool(submission.revises and submission.household_uuid) and submission.sender.source in (
        Source.TABLET,
        Source.CORRECTION,
    )


def _past_erased_parents(organisation_id: int, submissions: list[Submission]) -> list[Submission]:
    """A correction that takes an erased interview to another household is that household's only copy."""

    def marks(parent: str, submission: Submission) -> tuple[str, str]:
        named = organisation_id, parent
        return interview_mark(*named), filing_mark(*named, submission.household_uuid)

    found = find_tombstones(mark for each in submissions for mark in marks(each.revises, each))
    erased_as: dict[str, str] = {}
    passed = []
    for submission in submissions:
        if _may_move(submission):
            parent = erased_as.get(submission.revises, submission.revises)
            erased, filed = marks(parent, submission)
            if filed in found:
                erased_as[submission.id] = parent
            if erased in found:
                submission = replace(submission, revises=parent if filed in found else "")
        passed.append(submission)
    return passed


def _without_stale_renames(organisation_id: int, submissions: list[Submission]) -> list[Submission]:
    """A tablet mends only a household that is still as its interview left it."""
    renaming = [each for each in submissions if each.renames and each.sender.source == Source.TABLET]
    parents = Interview.objects.filter(
        Q(household__stamp__gt=F("stamp")) | Q(household__joined__isnull=False),
        organisation=organisation_id,
        client_id__in={each.revises for each in renaming},
        household__merged_into=None,
    )
    stale = {(parent, uuid.hex) for parent, uuid in parents.values_list("client_id", "household__uuid")}
    waiting = KeptSubmission.objects.filter(
        organisation=organisation_id, client_id__in={each.revises for each in renaming}
    ).exclude(resolution=KeptSubmission.Resolution.ACCEPTED)
    held = {each.client_id for each in waiting if each.errors.get("household") == CHANGED}
    for each in renaming:
        if each.revises in held or (each.revises, each.household_uuid) in stale:
            held.add(each.id)
    return [
        replace(each, errors={"household": CHANGED, **each.errors}) if each.id in held else each
        for each in submissions
    ]


def remember_erased(submission: Submission) -> None:
    """Or the tablet would find it lacking at every sync, send it again, and never drop its copy."""
    named = submission.sender.organisation_id, submission.id
    marks = interview_mark(*named), filing_mark(*named, submission.household_uuid)
    tombstones = [Tombstone(digest=mark, until=timezone.localdate()) for mark in marks]
    Tombstone.objects.bulk_create(tombstones, ignore_conflicts=True)


def void_misfiled(programme_id: int, agent: User, client_id: str, stamp: int) -> None:
    """The erased family's answers must not go on counting for the household that was tapped by mistake."""
    own = Interview.objects.filter(organisation=agent.organisation_id, agent=agent)
    parent = own.filter(client_id=client_id, programme=programme_id, state=State.CURRENT).first()
    if parent:
        add_void(agent, parent, MISFILED, stamp)
