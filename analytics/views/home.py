"""The home page's panel of programmes and their rates."""

from django.template.loader import render_to_string

from core.roles import Can
from core.web.access import MemberRequest
from fieldwork.models import Programme

NEWEST = 6


def programme_rates(request: MemberRequest) -> str:
    # Every command on the service loads this module, and most need no NumPy.
    from analytics.figures.counting import Counter
    from analytics.figures.filters import Filters, Period
    from analytics.figures.portfolio import Portfolio

    if not request.user.can(Can.SEE_RATES):
        return ""
    rows = []
    for programme in Programme.objects.visible_to(request.user).order_by("-created_at")[:NEWEST]:
        portfolio = Portfolio(programme, request.user)
        counter, line, window = Counter(portfolio), portfolio.line(), portfolio.opening_window(Period())
        rows.append((programme, line, window, counter.count_in(window, line, Filters()).rate(Filters())))
    return render_to_string("analytics/home.html", {"programmes": rows}) if rows else ""
