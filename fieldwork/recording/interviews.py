"""The one function that records interviews."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from django.db import connection

from fieldwork.definition import Definition
from fieldwork.models import KeptSubmission
from fieldwork.recording.batch import Batch
from fieldwork.recording.keeping import find_tombstones, interview_mark, keep, kept_id
from fieldwork.recording.names import find_programmes
from fieldwork.recording.outcome import ERASED, Outcome
from fieldwork.recording.sender import Sender
from fieldwork.recording.stamps import commit_with_retry
from fieldwork.recording.submissions import Submission, check_batch_size, read_submission, score_submission
from fieldwork.recording.together import Queue


def record_interviews(sender: Sender, items: Sequence[Any]) -> list[Outcome]:
    """Record one interview or a thousand, and say in the same order what became of each.

    Items are checked and scored first. Each programme's are then written in one short transaction of a fixed
    number of queries, so an outcome that is `acknowledged` is on disk. A bad item stops no other. The rows
    are their own audit trail: each names its author, its device and when it was received.
    """
    check_batch_size(items)
    submissions = [read_submission(item, sender) for item in items]
    definitions = find_programmes(sender.organisation_id, {each.programme for each in submissions})
    places: dict[Definition | None, list[int]] = defaultdict(list)
    for place, submission in enumerate(submissions):
        score_submission(submission, definitions)
        places[definitions.get(submission.programme)].append(place)
    outcomes: dict[int, Outcome] = {}
    for definition, own in places.items():
        share = [submissions[place] for place in own]
        written = commit_submissions(definition, share) if definition else _refuse_all(sender, share)
        outcomes.update(zip(own, written, strict=True))
    return [outcomes[place] for place in range(len(submissions))]


def commit_submissions(definition: Definition, submissions: list[Submission]) -> list[Outcome]:
    """The writing half of `record_interviews`, for a caller that checks its next batch meanwhile."""

    def write(group: list[Submission]) -> list[Outcome]:
        return commit_with_retry(lambda: Batch(definition, group).write())

    # A caller's own transaction may yet be rolled back, so it can neither carry others nor be carried.
    if connection.in_atomic_block:
        return write(submissions)
    return _queue_of(definition).write(submissions, write)


@lru_cache(maxsize=256)
def _queue_of(definition: Definition) -> Queue:
    return Queue()


def _refuse_all(sender: Sender, submissions: list[Submission]) -> list[Outcome]:
    """These name no programme that we know."""
    marks = [interview_mark(sender.organisation_id, kept_id(each.label or "")) for each in submissions]
    tombstones = find_tombstones(marks)
    outcomes, refused = [], []
    for submission, mark in zip(submissions, marks, strict=True):
        if mark in tombstones:
            outcomes.append(Outcome(submission.label, "erased", {"id": ERASED}))
            continue
        kept = sender.is_device and submission.label is not None
        outcomes.append(Outcome(submission.label, "invalid", submission.errors, kept))
        if kept:
            refused.append((submission, KeptSubmission.Why.INVALID.value, submission.errors))
    commit_with_retry(lambda: keep(sender.organisation_id, None, refused))
    return outcomes
