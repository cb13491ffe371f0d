"""Which of some UUIDs, interview ids or codes, as people wrote them, are in use or were erased."""

from collections.abc import Callable
from contextlib import suppress

from core.errors import InputError
from core.text import fold
from fieldwork.models import Household, Programme
from fieldwork.recording.keeping import code_mark, find_tombstones, interview_mark, kept_id, uuid_mark
from fieldwork.recording.names import hex_of
from fieldwork.recording.sql import look_up
from fieldwork.recording.values import uuid_hex


def _marked(texts: set[str], mark: Callable[[str], str]) -> set[str]:
    marks = {text: mark(text) for text in texts}
    found = find_tombstones(marks.values())
    return {text for text in texts if marks[text] in found}


def _hexes(texts: set[str]) -> dict[str, str]:
    """Those that are UUIDs, each as it is stored."""
    hexes = {}
    for text in texts:
        with suppress(InputError):
            hexes[text] = uuid_hex(text.lower())
    return hexes


def uuids_in_use(texts: set[str]) -> set[str]:
    """By a household of any programme."""
    hexes = _hexes(texts)
    found = {hex_of(uuid) for (uuid,) in look_up(Household, "uuid", None, uuid=set(hexes.values()))}
    return {text for text in hexes if hexes[text] in found}


def erased_uuids(programme: Programme, texts: set[str]) -> set[str]:
    hexes = _hexes(texts)
    return _marked(set(hexes), lambda text: uuid_mark(programme, hexes[text]))


def erased_ids(programme: Programme, texts: set[str]) -> set[str]:
    return _marked(texts, lambda text: interview_mark(programme.organisation_id, kept_id(text)))


def codes_in_use(programme: Programme, texts: set[str]) -> set[str]:
    within = ("programme_id", programme.pk)
    keys = {key for (key,) in look_up(Household, '"key"', within, key=set(map(fold, texts)))}
    return {text for text in texts if fold(text) in keys}


def erased_codes(programme: Programme, texts: set[str]) -> set[str]:
    """But not those that have gone to another family since."""
    once_erased = _marked(texts, lambda text: code_mark(programme, fold(text), None))
    return once_erased - codes_in_use(programme, once_erased)
