"""The lock and the stamp that every change to a programme's data starts with."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from django.db import IntegrityError, connection, transaction

from core.database.prepared import run_prepared

T = TypeVar("T")
TRIES = 3
RAISE = """UPDATE fieldwork_changecounter SET stamp = stamp + 1 WHERE programme_id = %s
    RETURNING stamp, has_erasures"""
# For this transaction only. A plan kept from when a table was small would read all of it once it has grown.
ONLY_INDEXES = ", set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)"


class Turn(NamedTuple):
    stamp: int
    has_erasures: bool


def take_turn(programme_id: int) -> Turn:
    """Wait for the programme's other writers, and hold them off until this transaction ends."""
    statement = RAISE + ONLY_INDEXES if connection.vendor == "postgresql" else RAISE
    ((stamp, has_erasures, *_),) = run_prepared(statement, [programme_id])
    return Turn(stamp, has_erasures)


def commit_with_retry(write: Callable[[], T]) -> T:
    """Run `write` atomically.

    Ids and site codes are unique across programmes, which do not wait for each other. The loser of such a
    race breaks a constraint, and on its next try finds the winner's row.
    """
    for _ in range(TRIES - 1):
        try:
            with transaction.atomic():
                return write()
        except IntegrityError:
            continue
    with transaction.atomic():
        return write()
