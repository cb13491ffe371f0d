from django.http import HttpRequest, HttpResponseBase
from django.urls import Resolver404, resolve

from core.web.access import Handler
from fieldwork.openrosa.views import nothing_here


def short_cut(get_response: Handler) -> Handler:
    """Hand OpenRosa requests straight to their views, which guard themselves.

    Sessions, CSRF, static files and the rest serve browsers, and would be paid for on every submission.
    """

    def handle(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith("/openrosa/"):
            return get_response(request)
        try:
            match = resolve(request.path_info.rstrip("/"), "fieldwork.openrosa.urls")
        except Resolver404:
            return nothing_here()
        return match.func(request, **match.kwargs)

    return handle
