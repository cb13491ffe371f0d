"""Issue, check and revoke tokens."""

import hashlib
import secrets
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, transaction
from django.utils import timezone

from core import audit
from core.database.prepared import Compiled
from core.models import Token, User

# The prefix lets logs and secret scanners recognise a token.
PREFIX = "fs_"
NOTE_USE_EVERY = timedelta(minutes=1)
TOKEN_FIELDS = [field.attname for field in Token._meta.concrete_fields]
USER_FIELDS = [field.attname for field in User._meta.concrete_fields]


def digest(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def issue_token(
    actor: User | None, user: User, scope: str, label: str, days: int | None = None
) -> tuple[Token, str]:
    """Return the token and its secret, which cannot be read again. Without `days`, it never expires."""
    secret = PREFIX + secrets.token_hex(32)
    expires_at = timezone.now() + timedelta(days=days) if days else None
    token = Token.objects.create(
        user=user, scope=scope, label=label[:100], digest=digest(secret), expires_at=expires_at
    )
    audit.record(actor, "issue_token", user, token=token.pk, scope=scope)
    return token, secret


@cache
def _by_digest() -> Compiled:
    columns = [*TOKEN_FIELDS, *(f"user__{name}" for name in USER_FIELDS)]
    return Compiled(Token.objects.filter(digest="").values_list(*columns))


def authenticate(secret: str, scope: str) -> Token | None:
    """Ask the database every time, so that revoking a token takes effect at once."""
    rows = _by_digest().rows(digest(secret))
    if not rows:
        return None
    token = Token.from_db(DEFAULT_DB_ALIAS, TOKEN_FIELDS, rows[0][: len(TOKEN_FIELDS)])
    token.user = User.from_db(DEFAULT_DB_ALIAS, USER_FIELDS, rows[0][len(TOKEN_FIELDS) :])
    if token.scope != scope or token.revoked_at or token.has_expired or not token.user.is_active:
        return None
    now = timezone.now()
    if token.last_used is None or now - token.last_used > NOTE_USE_EVERY:
        Token.objects.filter(pk=token.pk).update(last_used=now)
    return token


@transaction.atomic
def revoke_token(actor: User | None, token: Token) -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record(actor, "revoke_token", token.user, token=token.pk, scope=token.scope)


def openrosa_url(secret: str) -> str:
    return f"{settings.FIELDSCORE_URL}/openrosa/{secret}"
