"""Corrections that move an interview to another household."""

from core import audit
from core.models import User
from fieldwork.models import Household, Interview, Merge
from fieldwork.recording.personal import hand_over
from fieldwork.recording.submissions import Submission


def left_behind(before: Interview, after: Interview) -> Household | None:
    """The household that exists only because of this interview, if the correction `after` moved off it."""
    source, now = before.household, after.household
    if source is None or now is None or source == now.standing:
        return None
    revisions = after.revisions()
    # A date of joining means that a client list has since vouched for it.
    registered = not source.joined and revisions.filter(household=source, received_at__lte=source.created_at)
    alone = source.with_merged().count() == 1 and not source.interviews.exclude(pk__in=revisions).exists()
    return source if registered and alone else None


def follow_move(correction: Submission, stamp: int) -> None:
    """Bring along what the interview left with its first household."""
    sender = correction.sender
    own = Interview.objects.filter(organisation=sender.organisation_id).select_related("household")
    moved, parent = own.get(client_id=correction.id), own.get(client_id=correction.revises)
    if parent.household is None or moved.household is None:
        return
    source, target = parent.household.standing, moved.household.standing
    if source == target:
        return
    hand_over(source.pk, target.pk, set(moved.revisions().values_list("client_id", flat=True)))
    if correction.renames and sender.user and left_behind(parent, moved):
        _merge_second_record(source, target, sender.user, correction.reason, stamp)


def _merge_second_record(source: Household, target: Household, agent: User, why: str, stamp: int) -> None:
    """The record takes the listed household's code, since its own may be a slip that fits a third family."""
    reason = f"Registered as {source.code}, then corrected by the agent: {why}"[:2000]
    merge = Merge.objects.create(source=source, target=target, reason=reason, author=agent)
    Household.objects.filter(pk=source.pk).update(
        merged_into=target, code=target.code, key=target.key, flagged=False, stamp=stamp
    )
    audit.record(agent, "merge_households", merge, source=source.pk, target=target.pk)
