"""Take erased households' rows out of every table that the organisation has stored."""

from functools import partial

import numpy as np
import pandas as pd
from django.db import transaction

from core import registry
from core.actions.uploads import replace_content
from core.errors import InputError
from core.models import Job, Upload
from core.progress import Progress
from core.tables import distinct
from core.tables.removing import Rest, without_rows
from fieldwork.models import Import, Programme
from fieldwork.recording import known_ids
from fieldwork.recording.recognising import codes_in_use, erased_codes, erased_ids, erased_uuids, uuids_in_use
from fieldwork.recording.stamps import take_turn

UUID = r"(?i)\s*(urn:)?(uuid:)?\{?[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\}?\s*"
# Any table may hold these, as ages or as row numbers, so they are no sign of a household.
SAYS_NOTHING = r"\s*\d{0,5}\s*"
# With fewer different values, words are answers, even if a household was once given "No" as its code.
FEW = 20
SAMPLE = 200  # of a column's different values, to tell what it holds
SURVEY_JOBS = ("build_card", "prepare_draft", "check_card")


def erase_rows(programme: Programme, progress: Progress) -> tuple[int, list[Upload]]:
    """Return the number of files that changed, and the files that could not be searched."""
    with transaction.atomic():
        # An erasure that relies on this job may not have committed yet.
        take_turn(programme.pk)
    # A file that waits to be imported meets the tombstones then, and says which rows they turned away.
    waiting = Import.objects.exclude(upload=None).values("upload")
    uploads = Upload.objects.filter(organisation=programme.organisation_id).exclude(pk__in=waiting)
    keys, changed, unsearched = list(uploads.order_by("pk").values_list("pk", flat=True)), 0, []
    for place, pk in enumerate(keys):
        progress(place / len(keys), f"File {place + 1:,} of {len(keys):,}")
        # Again if another job changed the file meanwhile.
        while upload := uploads.filter(pk=pk).first():
            try:
                if (rest := _without_erased(programme, upload)) is None:
                    break
            except InputError:
                if uploads.filter(pk=pk, sha256=upload.sha256).exists():
                    unsearched.append(upload)
                    break
            else:
                if _replace(upload, rest):
                    changed += 1
                    break
    return changed, unsearched


@transaction.atomic
def _replace(upload: Upload, rest: Rest) -> bool:
    if not replace_content(upload, rest.content, rest.reading):
        return False
    for hook in registry.upload_changed:
        hook(upload.pk)
    return True


def _without_erased(programme: Programme, upload: Upload) -> Rest | None:
    # A national survey numbers its own households, and its numbers can equal a programme's codes.
    is_survey = Job.objects.filter(kind__in=SURVEY_JOBS, options__upload=upload.pk).exists()
    return without_rows(upload.content, upload.name, upload.reading, partial(_theirs, programme, is_survey))


def _theirs(programme: Programme, is_survey: bool, frame: pd.DataFrame) -> np.ndarray:
    """Rows with an erased UUID or interview id, or with an erased code and no other household's UUID."""
    theirs, by_code, of_others = np.zeros((3, len(frame)), dtype=bool)
    for column in frame.columns:
        rows, listed = distinct(frame, column)
        texts = pd.Series(listed, dtype=str)
        uuids = set(texts[texts.str.fullmatch(UUID)])
        theirs |= texts.isin(erased_uuids(programme, uuids)).to_numpy()[rows]
        of_others |= texts.isin(uuids_in_use(uuids)).to_numpy()[rows]
        keys = texts[texts.str.contains(r"\d" if len(texts) < FEW else r"\S")]
        telling = set(keys[~keys.str.fullmatch(SAYS_NOTHING)])
        # Short numbers count here, or one large amount among small ones would pass for a column of codes.
        sample = set(keys.iloc[:: 1 + len(keys) // SAMPLE]) if telling else set()
        if 2 * len(known_ids(programme.organisation_id, sample)) > len(sample):
            theirs |= texts.isin(erased_ids(programme, telling)).to_numpy()[rows]
        if not is_survey and 2 * _fit(programme, sample) > len(sample):
            by_code |= texts.isin(_erased_codes_among(programme, telling)).to_numpy()[rows]
    return theirs | (by_code & ~of_others)


def _fit(programme: Programme, codes: set[str]) -> int:
    return len(codes_in_use(programme, codes) | erased_codes(programme, codes))


def _erased_codes_among(programme: Programme, codes: set[str]) -> set[str]:
    """But not those of families in another programme, if the column could as well be that programme's."""
    erased = erased_codes(programme, codes)
    for other in Programme.objects.filter(organisation=programme.organisation_id).exclude(pk=programme.pk):
        if (namesakes := codes_in_use(other, erased)) and _fit(other, codes) >= _fit(programme, codes):
            erased -= namesakes
    return erased
