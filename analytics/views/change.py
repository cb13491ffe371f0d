from typing import Any

from django.http import HttpResponse

from analytics import charts, wording
from analytics.figures.asked import asked_change
from analytics.figures.filters import filters_of
from analytics.figures.portfolio import Portfolio
from analytics.options import ChangeOptions
from analytics.views.frame import dashboard, page
from core.web.access import MemberRequest


@dashboard(ChangeOptions)
def change(request: MemberRequest, portfolio: Portfolio, options: dict[str, Any]) -> HttpResponse:
    comparison = asked_change(portfolio, options)
    if comparison is None:
        return page(request, portfolio, options, "change")
    moved = comparison.movement
    return page(
        request,
        portfolio,
        options,
        "change",
        comparison=comparison,
        leading=comparison.same_households or comparison.everyone,
        headline=wording.change_headline(comparison, filters_of(options)),
        cautions=wording.change_cautions(comparison),
        when=wording.compared(comparison),
        not_impact=wording.NOT_IMPACT,
        sides=[("before", "From", comparison.before), ("after", "To", comparison.after)],
        band_moves=charts.band_moves(moved) if moved else None,
        answer_moves=charts.answer_moves(moved) if moved and moved.questions else None,
    )
