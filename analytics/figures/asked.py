"""From validated options to figures. Pages, the API and the report all come through here."""

from typing import Any

from analytics.figures.change import Comparison, compare, windows_to_compare
from analytics.figures.filters import filters_of, period_of
from analytics.figures.overview import Overview, overview
from analytics.figures.planning import Plan, plan
from analytics.figures.portfolio import Portfolio
from analytics.figures.targeting import Goal, Targeting, targeting
from analytics.options import GOALS

Options = dict[str, Any]


def asked_overview(portfolio: Portfolio, options: Options) -> Overview:
    window = portfolio.opening_window(period_of(options))
    return overview(portfolio, window, filters_of(options), options.get("per"), options.get("tier"))


def asked_change(portfolio: Portfolio, options: Options) -> Comparison | None:
    windows = windows_to_compare(portfolio, period_of(options, "before"), period_of(options, "after"))
    return windows and compare(portfolio, *windows, filters_of(options))


def goal_of(options: Options) -> Goal:
    return Goal(**{name: options.get(name) for name in GOALS})


def asked_targeting(portfolio: Portfolio, options: Options) -> Targeting | None:
    """Over all dates unless told: whom to serve is a question about every household. It counts households."""
    window, filters = portfolio.window(period_of(options)), filters_of(options | {"unit": "households"})
    return targeting(portfolio, window, filters, goal_of(options), options.get("card"))


def asked_plan(portfolio: Portfolio, options: Options) -> Plan:
    given = {name: value for name, value in options.items() if name not in ("line", "level")}
    return plan(portfolio, filters_of(options), **given)
