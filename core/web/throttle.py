"""Limit how often one member, or one address, calls one web process."""

import time

from django.core.cache import cache

from core.models import User


class TooFast(Exception):
    """Answered with 429."""


def is_too_fast(caller: object, kind: str, a_minute: int) -> bool:
    key = f"rate:{kind}:{caller}:{int(time.time() // 60)}"
    return not cache.add(key, 1, timeout=120) and cache.incr(key) > a_minute


def check_rate(user: User, kind: str, a_minute: int) -> None:
    if is_too_fast(user.pk, kind, a_minute):
        raise TooFast(f"More than {a_minute:,} {kind} in a minute. Wait a minute, then go on.")
