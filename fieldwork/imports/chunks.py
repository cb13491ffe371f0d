"""Recording a file's rows in chunks.

Each chunk commits by itself, so other writers get their turn, and a rerun finds earlier chunks unchanged.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from django.db import connection

from core import limits
from core.progress import Progress
from fieldwork.imports.interview_rows import InterviewRows
from fieldwork.imports.rows import Rows
from fieldwork.recording import Outcome, Sender, save_households
from fieldwork.recording.interviews import commit_submissions
from fieldwork.recording.submissions import Submission, read_submission, score_submission

# Other writers wait for a chunk, which takes about a quarter of a second.
INTERVIEWS_A_CHUNK = 2_500
SCORED_AT_A_STRETCH = 40
# Room for the pages that a chunk changes. With less, SQLite writes some of them several times.
CACHE_KILOBYTES = 16_000


def record_in_chunks(sender: Sender, rows: Rows, progress: Progress) -> Iterator[tuple[int, Outcome]]:
    """Each accepted row's place, and what became of it."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA cache_size = -{CACHE_KILOBYTES}")
    accepted = rows.accepted()
    size = INTERVIEWS_A_CHUNK if isinstance(rows, InterviewRows) else limits.BATCH_ITEMS
    starts = range(0, len(accepted), size)
    chunks = [accepted[start : start + size] for start in starts]
    if isinstance(rows, InterviewRows):
        recorded = (commit_submissions(rows.definition, each) for each in _scored(sender, rows, chunks))
    else:
        recorded = (save_households(sender, rows.items(places)) for places in chunks)
    for start, places in zip(starts, chunks, strict=True):
        progress(start / len(accepted), f"Row {start + 1:,} of {len(accepted):,}")
        yield from zip(places.tolist(), next(recorded), strict=True)


def _scored(sender: Sender, rows: Rows, chunks: list[np.ndarray]) -> Iterator[list[Submission]]:
    definitions = {rows.definition.programme.slug: rows.definition}

    def score(places: np.ndarray) -> list[Submission]:
        submissions = []
        for start in range(0, len(places), SCORED_AT_A_STRETCH):
            # Let the writer go first, so that scoring happens while it waits for the database.
            time.sleep(0)
            for item in rows.items(places[start : start + SCORED_AT_A_STRETCH]):
                submissions.append(read_submission(item, sender))
                score_submission(submissions[-1], definitions)
        return submissions

    # On SQLite, the time spent scoring is when tablets get the one write lock.
    if connection.vendor == "sqlite":
        yield from map(score, chunks)
        return
    # The next chunk is scored while PostgreSQL writes this one. Scoring makes no queries.
    with ThreadPoolExecutor(1) as scorer:
        coming = scorer.submit(score, chunks[0])
        for places in chunks[1:]:
            ready = coming.result()
            coming = scorer.submit(score, places)
            yield ready
        yield coming.result()
