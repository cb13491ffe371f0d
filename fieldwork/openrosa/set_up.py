"""Connecting ODK Collect or KoboCollect by QR code."""

import base64
import zlib

import orjson

from core.actions.tokens import openrosa_url
from core.models import User


def collect_settings(agent: User, secret: str) -> str:
    """What the QR code holds, for the secret of one of the agent's OpenRosa tokens."""
    settings = {
        "general": {
            "server_url": openrosa_url(secret),
            "form_update_mode": "match_exactly",
            "autosend": "wifi_and_cellular",
        },
        "admin": {},
        "project": {"name": f"{agent.organisation.name}: {agent.name}"},
    }
    return base64.b64encode(zlib.compress(orjson.dumps(settings))).decode()
