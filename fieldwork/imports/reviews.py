"""Following what happened to a submission in the tool that it came from: an edit, or a rejection."""

import numpy as np
from django.db import transaction

from core.tables import parse_dates
from fieldwork.actions.interviews import void_interview
from fieldwork.imports.earlier import as_stored, batches
from fieldwork.imports.interview_rows import TURNED_DOWN, InterviewRows
from fieldwork.imports.keys import digest
from fieldwork.imports.survey_tools import column_like
from fieldwork.models import IdLink, Interview, Void
from fieldwork.recording import Sender


def follow_kobo_edits(rows: InterviewRows) -> None:
    """Kobo gives an edited submission a new `_uuid`, and older exports have no `meta/rootUuid`.

    Its `_id` and day of submission stay, so they lead back to the id under which it was first imported.
    """
    names = ("_id", "_submission_time", "_uuid", "meta/rootUuid")
    number, sent, latest, root = (column_like(rows.frame, name) for name in names)
    if not (number and sent and rows.mapping.columns.get("id", "") in (latest or number, root)):
        return
    programme, ids = rows.definition.programme, rows.fields["id"].copy()
    numbers, days = rows.texts(number), parse_dates(rows.frame, sent)[0]
    latest_ids = rows.texts(latest or number)
    rooted = rows.texts(root) != "" if root else np.zeros(len(rows), dtype=bool)
    # A number that the file repeats is not Kobo's own, and says nothing.
    _, places, counts = np.unique(numbers.astype(str), return_index=True, return_counts=True)
    places = places[(counts == 1) & (numbers[places] != "")]
    for chunk in batches(places):
        marks = {digest(numbers[place], str(days[place])): place for place in chunk}
        with transaction.atomic():
            new = [
                IdLink(programme=programme, mark=mark, client_id=ids[place][:255])
                for mark, place in marks.items()
            ]
            IdLink.objects.bulk_create(new, ignore_conflicts=True)
            known = IdLink.objects.filter(programme=programme, mark__in=marks)
            for mark, first_id in known.values_list("mark", "client_id"):
                place = marks[mark]
                if not rooted[place] or first_id == latest_ids[place]:
                    ids[place] = first_id
    rows.set_ids(ids)


def void_turned_down(sender: Sender, rows: InterviewRows) -> int:
    """Void what was imported before its review. Only once, so that a supervisor can overrule it."""
    programme = rows.definition.programme
    stored = Interview.objects.visible_to(sender.user) if sender.user else Interview.objects.all()
    stored = stored.filter(organisation=programme.organisation_id, programme=programme)
    voided = 0
    for ids in batches(rows.fields["id"][rows.turned_down]):
        for interview in stored.filter(client_id__in=list(as_stored(rows, ids))):
            if not Void.objects.filter(interview__in=interview.revisions()).exists():
                void_interview(sender.user, interview, TURNED_DOWN)
                voided += 1
    return voided
