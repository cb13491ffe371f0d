"""What every page's frame needs."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from core import registry
from core.models import User
from core.roles import Can


def menu(
    request: HttpRequest, user: User, links: list[registry.Link], *url_args: str
) -> list[dict[str, Any]]:
    """The links that a member may follow. The one whose URL best matches this page is current."""
    urls = {link: reverse(link.url_name, args=url_args) for link in registry.open_to(user, links)}
    current = max((url for url in urls.values() if request.path.startswith(url)), key=len, default=None)
    return [{"label": link.label, "url": url, "current": url == current} for link, url in urls.items()]


def frame(request: HttpRequest) -> dict[str, Any]:
    context: dict[str, Any] = {"is_demo": settings.FIELDSCORE_DEMO}
    user = getattr(request, "user", None)
    if isinstance(user, User):
        context["can"] = {ability.value: user.can(ability) for ability in Can}
        context["navigation"] = lambda: menu(request, user, registry.navigation)
    return context
