"""Tokens for scripts and devices. Only a digest of each is stored."""

from typing import Self

from django.db import models
from django.utils import timezone

from core.models.organisation import ScopedQuerySet
from core.models.user import User
from core.roles import Can


class Scope(models.TextChoices):
    API = "api", "API"
    TABLET = "tablet", "Tablet app"
    OPENROSA = "openrosa", "ODK Collect"
    SETUP = "setup", "Tablet set-up link"


class TokenQuerySet(ScopedQuerySet["Token"]):
    organisation_path = "user__organisation"

    def visible_to(self, user: User) -> Self:
        """One's own tokens; for those who supervise, also their people's devices."""
        tokens = super().visible_to(user)
        if user.can(Can.ADMINISTER):
            return tokens
        allowed = models.Q(user=user)
        if user.can(Can.SUPERVISE):
            devices = ~models.Q(scope=Scope.API)
            if user.site_ids is not None:
                devices &= models.Q(user__in=User.objects.filter(sites__in=user.site_ids))
            allowed |= devices
        return tokens.filter(allowed)


class Token(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    scope = models.CharField(max_length=20, choices=Scope)
    label = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    # Only for the API, and only if asked for: a device may be offline for months with interviews to send.
    expires_at = models.DateTimeField(null=True)

    objects = TokenQuerySet.as_manager()

    def __str__(self) -> str:
        return self.label

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()
