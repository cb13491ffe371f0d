"""The overview, its table of groups, and the funder report."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict

from analytics import charts, wording
from analytics.downloads import funder_report
from analytics.figures.asked import asked_overview
from analytics.figures.filters import filters_of, period_of
from analytics.figures.groups import compared_groups, period_named
from analytics.figures.portfolio import Portfolio
from analytics.options import GroupOptions, OverviewOptions
from analytics.views.frame import FILTERS, PERIOD, dashboard, only, page
from core.text import fold
from core.web.access import MemberRequest

SITES_CHARTED = 12
GROUPS_A_PAGE = 100


@dashboard(OverviewOptions)
def overview(request: MemberRequest, portfolio: Portfolio, options: dict[str, Any]) -> HttpResponse:
    figures, filters = asked_overview(portfolio, options), filters_of(options)
    return page(
        request,
        portfolio,
        options,
        "overview",
        figures=figures,
        window=figures.window,
        headcounts=[("Poor households", figures.poor_households), ("Poor people", figures.poor_people)],
        picked_warning=wording.PICKED,
        basis=wording.basis(figures),
        cautions=wording.cautions(figures, filters),
        trend=charts.trend(figures),
        has_rounds=len(portfolio.rounds_held) > 1,
        has_sites=any(site.name for site in figures.sites),
        ranking=charts.ranking(figures, SITES_CHARTED),
        small_sites=[site for site in figures.sites if not site.rank],
        never_interviewed=len(portfolio.snapshot.standing) - len(portfolio.snapshot.first_rows),
        cards=[(card, charts.distribution(card)) for card in figures.cards],
    )


@dashboard(GroupOptions)
def groups(request: MemberRequest, portfolio: Portfolio, options: dict[str, Any]) -> HttpResponse:
    by, period = options.get("by", "site"), period_of(options)
    window = portfolio.window(period) if period_named(by) else portfolio.opening_window(period)
    overall, found = compared_groups(portfolio, window, filters_of(options), by, options.get("tier"))
    shown = Paginator(found, GROUPS_A_PAGE).get_page(request.GET.get("page"))
    return page(
        request,
        portfolio,
        options,
        "groups",
        by=by,
        window=window,
        line_title=portfolio.line(options.get("line", "")).title,
        overall=overall,
        page=shown,
        rows=[(group, _narrowed_to(request.GET, by, group.name)) for group in shown],
    )


@dashboard(OverviewOptions)
def report(request: MemberRequest, portfolio: Portfolio, options: dict[str, Any]) -> HttpResponse:
    return funder_report(portfolio, options)


def _narrowed_to(query: QueryDict, by: str, name: str) -> str:
    """The query string of one group's own overview, if it can have one."""
    narrowed = only(query, (*FILTERS, *PERIOD))
    if not name or fold(by) == "month":
        return ""
    if fold(by) in ("site", "agent", "round"):
        narrowed[fold(by)] = name
    else:
        others = [pair for pair in narrowed.getlist("where") if fold(pair.partition("=")[0]) != fold(by)]
        narrowed.setlist("where", [*others, f"{by}={name}"])
    return narrowed.urlencode()
