"""Putting an agent on a device, and cutting a device off."""

import datetime
import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from core import audit, limits
from core.actions.tokens import authenticate, issue_token, openrosa_url, revoke_token
from core.errors import InputError
from core.models import Scope, Token, User
from core.roles import Can
from fieldwork.openrosa.set_up import collect_settings
from fieldwork.tablet.devices import tokens_on_tablet


@dataclass(frozen=True)
class Invitation:
    address: str
    # What its QR code holds. None where the address would lead a device to itself.
    qr_text: str | None


def is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "localhost").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def app_address() -> str:
    return settings.FIELDSCORE_URL + reverse("tablet:app")


@transaction.atomic
def invite_to_app(actor: User, agent: User) -> Invitation:
    """A link that enrols the agent on one tablet. It replaces any that they have not used."""
    for unused in agent.tokens.filter(scope=Scope.SETUP, revoked_at=None):
        revoke_token(actor, unused)
    _, secret = issue_token(actor, agent, Scope.SETUP, "Set-up link")
    link = f"{app_address()}#setup={secret}"
    return Invitation(link, None if is_loopback(link) else link)


def invite_to_odk(actor: User, agent: User) -> Invitation:
    _, secret = issue_token(actor, agent, Scope.OPENROSA, "ODK Collect")
    address = openrosa_url(secret)
    return Invitation(address, None if is_loopback(address) else collect_settings(agent, secret))


INVITATIONS = {"tablet": invite_to_app, "odk": invite_to_odk}


@transaction.atomic
def enrol(agent: User, label: str) -> str:
    """Give the secret of the agent's token for this tablet, which replaces any that they had on it."""
    if not agent.can(Can.COLLECT):
        raise PermissionDenied
    for earlier in tokens_on_tablet(agent.organisation_id, label).filter(user=agent):
        revoke_token(agent, earlier)
    return issue_token(agent, agent, Scope.TABLET, label)[1]


@transaction.atomic
def enrol_by_link(secret: str, label: str) -> tuple[User, str]:
    link = authenticate(secret, Scope.SETUP)
    now = timezone.now()
    oldest = now - datetime.timedelta(hours=limits.SET_UP_LINK_HOURS)
    unused = Token.objects.filter(revoked_at=None, created_at__gte=oldest)
    # A conditional update, so that of two tablets that race for a link only one gets it.
    if link is None or not unused.filter(pk=link.pk).update(revoked_at=now):
        raise InputError("This link was used already, or has expired.", "link")
    return link.user, enrol(link.user, label)


@transaction.atomic
def cut_off(actor: User, token: Token) -> None:
    """Stop the device that holds this token, for every agent who uses it."""
    on_tablet = token.scope == Scope.TABLET
    for each in tokens_on_tablet(actor.organisation_id, token.label) if on_tablet else [token]:
        revoke_token(actor, each)
    audit.record(actor, "cut_off_device", token)
