"""Checks on the single values of a submission. Each returns the clean value or raises InputError."""

import datetime
import math
import re
import uuid
from collections.abc import Callable, Mapping
from typing import Any

from core import limits
from core.errors import InputError

FIRST_YEAR, LAST_YEAR = 1900, 2100
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
UNREADABLE = re.compile("[\x00-\x1f\x7f\ufffd]")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:$|[T ])")
Reader = Callable[[Any], Any]


def read_fields(
    item: Mapping[str, Any], readers: Mapping[str, Reader], errors: dict[str, str]
) -> dict[str, Any]:
    """The clean value of each field that is given. Null and "" count as not given."""
    clean = {}
    for name, value in item.items():
        read = readers.get(name)
        if read is None or value is None or value == "":
            continue
        try:
            clean[name] = read(value)
        except InputError as error:
            errors[name] = f"{name} {error}."
    return clean


def storable(value: Any, depth: int = 0) -> Any:
    """Replace what a database cannot hold: NULs, half characters, vast numbers and depths."""
    if isinstance(value, str):
        return UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict | list) and depth >= limits.NESTING:
        return "…"
    if isinstance(value, dict):
        return {storable(str(key)): storable(member, depth + 1) for key, member in value.items()}
    if isinstance(value, list):
        return [storable(member, depth + 1) for member in value]
    if isinstance(value, int) and value.bit_length() > 63:
        return str(value)
    return value


def text(longest: int) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if type(value) not in (str, int):
            raise InputError("must be text")
        stripped = str(value).strip()
        if len(stripped) > longest:
            raise InputError(f"must have at most {longest:,} characters")
        return stripped

    return read


def code(longest: int, *, exact: bool = False) -> Callable[[Any], str]:
    """Text that identifies something. Unless it is `exact`, a tab or line break in it is only a space."""
    read_text = text(longest)

    def read(value: Any) -> str:
        stripped = read_text(value)
        if not stripped:
            raise InputError("must not be blank")
        if UNREADABLE.search(stripped):
            stripped = " ".join(stripped.split())
            if exact or UNREADABLE.search(stripped):
                raise InputError("must not hold control characters")
        return stripped

    return read


_read_id = code(limits.ID_LENGTH, exact=True)


def interview_id(value: Any) -> str:
    """ODK writes "uuid:" before its ids in some places and not in others."""
    return _read_id(value.strip().removeprefix("uuid:") if isinstance(value, str) else value)


def number(value: Any) -> float:
    try:
        result = float(value) if type(value) in (int, float, str) else math.nan
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        raise InputError("must be a number")
    return result


def number_from(low: float, high: float) -> Callable[[Any], float]:
    def read(value: Any) -> float:
        result = number(value)
        if not low <= result <= high:
            raise InputError(f"must be from {low:,} to {high:,}")
        return result

    return read


def whole_from(low: int, high: int) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        result = number(value)
        if not (result.is_integer() and low <= result <= high):
            raise InputError(f"must be a whole number from {low:,} to {high:,}")
        return int(result)

    return read


def weight(value: Any) -> float:
    result = number(value)
    if not 0 < result <= limits.WEIGHT:
        raise InputError(f"must be more than 0 and at most {limits.WEIGHT:,}")
    return result


def date(value: Any) -> datetime.date:
    """The day as it is written. A time and zone after it never move it."""
    written = value.strip() if isinstance(value, str) else ""
    try:
        day = datetime.datetime.fromisoformat(written).date() if ISO_DATE.match(written) else None
    except ValueError:
        day = None
    if day is None or not FIRST_YEAR <= day.year <= LAST_YEAR:
        raise InputError(f"must be a real day from {FIRST_YEAR} to {LAST_YEAR}, written like 2027-01-15")
    return day


def clock(value: Any) -> datetime.datetime | None:
    """What a device's clock said. Nonsense there is no reason to turn an interview away."""
    try:
        moment = datetime.datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        return None
    return moment.astimezone(datetime.UTC) if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)


def duration(value: Any) -> int | None:
    """Seconds, or nothing where the device's clock jumped during the interview."""
    seconds = number(value)
    return round(seconds) if 0 <= seconds < 2**31 else None


def uuid_hex(value: Any) -> str:
    try:
        return uuid.UUID(value.strip()).hex
    except (AttributeError, ValueError):
        raise InputError("must be a UUID") from None


def mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError("must be an object of names and values")
    if len(value) > limits.TABLE_COLUMNS:
        raise InputError(f"must have at most {limits.TABLE_COLUMNS:,} entries")
    return value


def attributes(value: Any) -> dict[str, str]:
    clean = {}
    for name, member in mapping(value).items():
        if isinstance(member, dict | list):
            raise InputError("must hold only text and numbers")
        if isinstance(member, bool):
            member = "yes" if member else "no"
        if member is not None and (written := str(member).strip()) and name.strip():
            clean[name.strip()] = written
    return clean


def _members(value: Any) -> list[Any]:
    if not isinstance(value, list) or len(value) > limits.HOUSEHOLD_SIZE:
        raise InputError(f"must be a list of at most {limits.HOUSEHOLD_SIZE} people")
    return value


DETAILS: dict[str, Reader] = {
    "name": text(200),
    "phone": text(200),
    "address": text(500),
    "latitude": number_from(-90, 90),
    "longitude": number_from(-180, 180),
    "accuracy": number_from(0, 40_000_000),
    "members": _members,
}


def details(value: Any) -> dict[str, Any]:
    errors: dict[str, str] = {}
    clean = read_fields(mapping(value), DETAILS, errors)
    if errors:
        raise InputError("has a fault: " + " ".join(errors.values()).removesuffix("."))
    return {name: member for name, member in clean.items() if member not in ("", [])}
