"""The errors that are no fault of ours, each with its status. Pages, the API and OpenRosa word them alike."""

import logging
from typing import NamedTuple

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest

from core import limits
from core.errors import InputError
from core.web.throttle import TooFast

logger = logging.getLogger(__name__)


class Refusal(NamedTuple):
    status: int
    message: str
    retry_after: int | None = None  # seconds


def too_large(request: HttpRequest, limit: int) -> Refusal | None:
    length = str(request.META.get("CONTENT_LENGTH", ""))
    if length.isdecimal() and int(length) > limit:
        return Refusal(413, f"The request is larger than {limit // limits.MEGABYTE} MB.")
    return None


def refusal_for(error: Exception) -> Refusal | None:
    if isinstance(error, InputError):
        return Refusal(400, str(error))
    if isinstance(error, TooFast):
        return Refusal(429, str(error), 60)
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("The database refused a request.", exc_info=error)
        return Refusal(503, "The database is out of reach or out of space. Send this again in a moment.", 5)
    return None
