"""Recording a file's rows, and reporting what became of them."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from core.progress import Progress
from fieldwork.imports.chunks import record_in_chunks
from fieldwork.imports.earlier import keep_first_dates
from fieldwork.imports.interview_rows import InterviewRows
from fieldwork.imports.rejected import number_mended_rows, rejected_file
from fieldwork.imports.reviews import follow_kobo_edits, void_turned_down
from fieldwork.imports.rows import Rows
from fieldwork.imports.site_tree import place_new_sites
from fieldwork.imports.visits import follow_visits
from fieldwork.recording import Sender
from fieldwork.recording.outcome import ERASED
from fieldwork.recording.recognising import erased_codes, erased_ids, erased_uuids

# By the field that holds them.
ERASED_AMONG = {"household_uuid": erased_uuids, "id": erased_ids, "household": erased_codes}
SUPERSEDED = (
    "Rows that do not count, because they were voided, or an edit or a correction stands in their "
    "place: {:,}. To change that, choose under Review or open the interview."
)
STILL_GONE = (
    "Listed without a date of leaving, but recorded as having left: {:,}. "
    "If they are back, give a later date of joining."
)


@dataclass
class Report:
    counts: dict[str, int]
    notes: list[str] = field(default_factory=list)
    reasons: list[tuple[int, str]] = field(default_factory=list)  # the first few rejected rows
    rejected_file: bytes = b""


def record_rows(sender: Sender, rows: Rows, progress: Progress) -> Report:
    """Record the rows that have no fault, and say what became of them all."""
    if isinstance(rows, InterviewRows):
        follow_kobo_edits(rows)
        number_mended_rows(rows)
        if rows.dated_today:
            keep_first_dates(rows)
        follow_visits(sender, rows)
    statuses: Counter[str] = Counter()
    problems: Counter[str] = Counter()
    erased = [place for place, reason in rows.faults.items() if reason == ERASED]
    flagged = rows.definition.programme.households.filter(flagged=True)
    flagged_before, overruled = flagged.count(), 0
    for place, outcome in record_in_chunks(sender, rows, progress):
        statuses[outcome.status] += 1
        overruled += outcome.overruled
        if outcome.errors:
            rows.faults[place] = outcome.message
        if outcome.status == "erased":
            erased.append(place)
        if outcome.problem:
            problems[outcome.problem] += 1
    names = ("added", "revised" if isinstance(rows, InterviewRows) else "updated", "unchanged")
    report = Report(
        {name: statuses[name] for name in names} | {"rejected": len(rows.faults)}, list(rows.notes)
    )
    if problems:
        commonest = problems.most_common(1)[0][0]
        report.notes.append(
            f"Stored without a score: {problems.total():,}. The commonest reason: {commonest}"
        )
    if overruled:
        report.notes.append((SUPERSEDED if isinstance(rows, InterviewRows) else STILL_GONE).format(overruled))
    if (doubles := flagged.count() - flagged_before) > 0:
        report.notes.append(
            f"New households whose code is in use, in another site or with another UUID: {doubles:,}. "
            "Each counts as a second family until it is merged under Review."
        )
    if isinstance(rows, InterviewRows) and (voided := void_turned_down(sender, rows)):
        report.notes.append(f"Imported before and now void, because a review rejected them: {voided:,}.")
    if placed := place_new_sites(sender, rows):
        report.notes.append(f"New sites put under their {rows.mapping.columns['parent']}: {placed:,}.")
    if rows.faults:
        erased += _of_erased_households(rows)
        # A reason may quote the row.
        rows.faults.update(dict.fromkeys(erased, ERASED))
        report.reasons = rows.first_faults()
        report.rejected_file = rejected_file(rows, erased)
    return report


def _of_erased_households(rows: Rows) -> list[int]:
    """Rejected rows that name an erased interview or family. Some failed before recording could tell."""
    programme = rows.definition.programme
    places, theirs = np.array(list(rows.faults)), np.zeros(len(rows.faults), dtype=bool)
    for name, erased_among in ERASED_AMONG.items():
        cells = rows.cells(name)[places].tolist()
        gone = erased_among(programme, set(cells))
        theirs |= [cell in gone for cell in cells]
    return places[theirs].tolist()
