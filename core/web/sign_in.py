"""The one check of a name, a password and a two-step code, for pages and tablets alike."""

from django.contrib.auth import authenticate, user_login_failed
from django.http import HttpRequest
from django_otp import match_token, user_has_device

from core import audit, limits
from core.errors import InputError
from core.models import User
from core.text import fold
from core.web.throttle import is_too_fast

THROTTLED = "throttled"


def check_sign_in(request: HttpRequest, username: str, password: str, code: str = "") -> User:
    """Return the member, or raise InputError. Its field is "code" if only that is lacking, or THROTTLED."""
    request = getattr(request, "_request", request)  # The throttle marks Django's request, not the API's.
    username = fold(username)[:255]
    # Each try costs a slow hash, and the pause by account does not stop one guess tried on many names.
    if is_too_fast(request.META.get("REMOTE_ADDR"), "sign-ins", limits.SIGN_INS_A_MINUTE):
        raise InputError("Too many people are signing in from this network. Wait a minute.", THROTTLED)
    user = authenticate(request, username=username, password=password)
    if getattr(request, "axes_locked_out", False):
        raise InputError(
            f"Too many wrong tries. Wait {limits.SIGN_IN_PAUSE_MINUTES} minutes, "
            "or ask an admin to reset your password.",
            THROTTLED,
        )
    if not isinstance(user, User):
        if named := User.objects.filter(username=username).first():
            audit.record(named, "wrong_password", named)
        raise InputError("The name or the password is wrong.")
    if user_has_device(user):
        if not code:
            raise InputError("Type the six-digit code from your authenticator app.", field="code")
        if not match_token(user, code.replace(" ", "")):
            user_login_failed.send(__name__, credentials={"username": username}, request=request)
            audit.record(user, "wrong_two_step_code", user)
            raise InputError("That code is wrong or was already used. Type the newest one.", field="code")
    audit.record(user, "sign_in", user)
    return user


def confirm_password(request: HttpRequest, password: str) -> None:
    """Check a signed-in member's password again, under the same throttle."""
    if authenticate(request, username=request.user.get_username(), password=password) is None:
        raise InputError("That is not your current password.", field="current")
