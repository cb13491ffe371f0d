"""What the dashboard pages share: reading the URL's options, and the form that sets them."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.forms import BaseForm
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import render

from analytics import wording
from analytics.figures.filters import filters_of
from analytics.figures.planning import listed_households
from analytics.figures.portfolio import Portfolio
from analytics.options import GOALS, given_in
from analytics.views.choices import FilterChoices
from core.errors import InputError
from core.options import Options, error_text
from core.roles import Can
from core.web.access import MemberRequest, View, allow
from fieldwork.models import Programme
from fieldwork.views.frame import get_programme

FILTERS = ("line", "unit", "site", "agent", "where", "level", "representative", "picked")
PERIOD = ("round", "from", "to")
# Options that the filter form has no field for, and must not lose.
CARRIED = ("level", "representative", "by", "tier", "per", "card", *GOALS)

Dashboard = Callable[..., HttpResponseBase]


def dashboard(declared: type[Options]) -> Callable[[Dashboard], View]:
    """Give a view the portfolio and the URL's options. A bad option gets a page that names it."""

    def wrap(view: Dashboard) -> View:
        @allow(Can.SEE_RATES)
        @wraps(view)
        def opened(request: MemberRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            programme = get_programme(request, slug)
            serializer = declared(data=given_in(request.GET))
            try:
                if not serializer.is_valid():
                    name, detail = next(iter(serializer.errors.items()))
                    label = f"{serializer.fields[name].label}: " if name in serializer.fields else ""
                    raise InputError(label + error_text(detail))
                return view(
                    request, Portfolio(programme, request.user), dict(serializer.validated_data), **arguments
                )
            except InputError as error:
                context = {"programme": programme, "problem": str(error)}
                return render(request, "analytics/problem.html", context, status=400)

        return opened

    return wrap


def page(
    request: MemberRequest, portfolio: Portfolio, options: dict[str, Any], template: str, **context: Any
) -> HttpResponse:
    filters = filters_of(options)
    shared = {
        "programme": portfolio.programme,
        "has_interviews": portfolio.days is not None,
        "options": options,
        "filters": filters,
        "unit": wording.unit(filters),
        "level": wording.level(filters),
        "scope": wording.scope(portfolio, filters),
        "choices": FilterChoices(portfolio, options, comparing="sides" in context),
        "carried": hidden_fields(request.GET, CARRIED),
        "filter_query": only(request.GET, FILTERS).urlencode(),
    }
    if portfolio.days is None:
        shared["listed"] = len(listed_households(portfolio))
    return render(request, f"analytics/{template}.html", shared | context)


def form_page(
    request: MemberRequest, programme: Programme, form: BaseForm, title: str, introduction: str, back: str
) -> HttpResponse:
    context = {
        "programme": programme,
        "form": form,
        "title": title,
        "introduction": introduction,
        "back": back,
    }
    return render(request, "analytics/form.html", context)


def only(query: QueryDict, names: tuple[str, ...]) -> QueryDict:
    kept = QueryDict(mutable=True)
    for name in names:
        if values := [value for value in query.getlist(name) if value]:
            kept.setlist(name, values)
    return kept


def hidden_fields(query: QueryDict, names: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(name, value) for name, values in only(query, names).lists() for value in values]
