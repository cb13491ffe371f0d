"""When a browser's session starts and ends."""

import time
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import AnonymousUser
from django.contrib.sessions.backends.base import UpdateError
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponseBase

from core import limits
from core.models import User
from core.web.access import Handler

NOTE_USE_EVERY_SECONDS = 60


def start_session(request: HttpRequest, user: User) -> None:
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    # A fixed end. Django's own would move each time that the session is saved.
    request.session.set_expiry(timedelta(hours=limits.SESSION_HOURS))
    request.session["used_at"] = time.time()


def end_when_idle(get_response: Handler) -> Handler:
    """A form that was left open can still be sent, so that nothing typed is lost. That renews nothing."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        if settings.SESSION_COOKIE_NAME in request.COOKIES:
            # A database that is down is the view's to report, and pages can be read on a full disk.
            with suppress(DatabaseError, UpdateError):
                _note_use(request)
        return get_response(request)

    return handle


def _note_use(request: HttpRequest) -> None:
    idle = time.time() - request.session.get("used_at", time.time())
    if idle > 60 * limits.IDLE_MINUTES:
        if request.method == "POST":
            request.session["sent_when_idle"] = True
        else:
            _end_and_say_why(request)
    elif idle > NOTE_USE_EVERY_SECONDS:
        request.session["used_at"] = time.time()
        request.session.modified = False
        request.session.save()


def _end_and_say_why(request: HttpRequest) -> None:
    """The form's own message may name a household, so it ends with the session."""
    told = f"You were signed out after {limits.IDLE_MINUTES} minutes without use."
    if request.session.get("sent_when_idle"):
        told += " What you just sent has arrived: look at the result before you send it again."
    request.user = AnonymousUser()
    request.session.flush()
    messages.info(request, told)
