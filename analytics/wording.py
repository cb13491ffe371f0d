"""Figures in plain words, shared by the pages and the funder report."""

from analytics.columns.frames import EARLIEST, LATEST
from analytics.figures.change import Comparison
from analytics.figures.clusters import SitesVisited
from analytics.figures.filters import Filters, Window, date_of, spell
from analytics.figures.overview import Overview
from analytics.figures.portfolio import Portfolio
from analytics.methods.change import Change, Span
from analytics.methods.interval import Parts
from analytics.methods.rates import Rate
from analytics.methods.sample_size import Forecast
from core.wording import counted, listed, percent, points

NOT_IMPACT = "Change is not impact: it does not say what would have happened without the programme."
PICKED = (
    "Households were picked for a low score, and such scores rise next time through noise alone. "
    "A fall from their first interviews is no evidence of progress."
)

REASONS = {
    "not_visited": "Not visited",
    "refused": "Refused",
    "absent": "Absent",
    "moved": "Moved away",
    "died": "Died",
    "left": "Left the programme",
    "unscored": "Interviewed, but unscored",
}
PARTS = {
    "sampling": (
        "Who was interviewed",
        "Other households would have given a slightly different figure. More interviews shrink this part, "
        "and it is gone once a complete list is fully covered.",
    ),
    "chance": (
        "Chance",
        "A score gives a likelihood, not a verdict: of ten households at 30%, two or four may be poor. "
        "This evens out in large groups.",
    ),
    "table": (
        "The card's table",
        "Its likelihoods come from a national survey, which was a sample too.",
    ),
    "group": (
        "One group is not the nation",
        "At the same score, one region or kind of client is poorer than another, for reasons that the "
        "card's questions miss. More interviews do not shrink this part.",
    ),
}


def interval(rate: Rate, decimals: int = 0) -> str:
    return "–" if rate.rate is None else between(rate, decimals).replace(" and ", " to ")


def between(rate: Rate | Forecast, decimals: int = 0) -> str:
    # Unlike a rate, the ends of its range may be rounded outwards to none and all.
    low = percent(rate.low, decimals).replace("<0.1", "0")
    high = percent(rate.high, decimals).replace(">99.9", "100")
    return f"{low.removesuffix('%')} and {high}"


def point_range(span: Span) -> str:
    return f"{points(span.low, True)} to {points(span.high, True)}"


def about(count: float) -> str:
    """An estimated count, to three figures."""
    return f"{float(f'{round(count):.3g}'):,.0f}"


def unit(filters: Filters) -> str:
    return "people" if filters.people else "households"


def level(filters: Filters) -> str:
    return f"{filters.level * 100:g}%"


def the_line(title: str) -> str:
    return f"the {title}" if "line" in title.lower().split() else f"the {title} line"


def headline(figures: Overview, filters: Filters) -> str:
    rate = figures.rate
    share = f"About {percent(rate.rate)} of {unit(filters)}, between {between(rate)},"
    return f"{share} are below {the_line(figures.line_title)}."


def basis(figures: Overview) -> str:
    """Whom the rate speaks for."""
    n, total = figures.rate.n, figures.poor_households.of if figures.poor_households else 0
    scored = counted(n, "household")
    if figures.weights == "sites" and round(total) == n:
        return f"From {scored} on the programme's list, each counting only for itself."
    return {
        "interviewed": f"{'From' if figures.sites_visited else 'Of'} the {scored} interviewed and scored.",
        "given": f"From {scored}, with the weights that came with their interviews.",
        "sites": f"From {scored}, weighted by site to stand for {total:,.0f} on the programme's list.",
        "drawn": f"From {scored} of a random sample, weighted to stand for {total:,.0f}.",
    }[figures.weights]


def share_visited(sites: SitesVisited) -> str:
    what = f"groups by “{sites.attribute}”" if sites.attribute else "sites"
    return f"{sites.visited:,} of {sites.of:,} {what}"


def only_some_sites(sites: SitesVisited) -> str:
    return f"This rests on {share_visited(sites)}. The rest may differ, and the range allows for that."


def cautions(figures: Overview, filters: Filters) -> list[str]:
    """What a reader must know beside the rate."""
    collection, notes = figures.collection, []
    if figures.rate.small:
        notes.append(
            "These are too few households to compare with any other group. More will narrow the range."
        )
    if collection.unscored:
        notes.append(
            f"Left out: {counted(collection.unscored, 'household')} whose latest interview has no score."
        )
    if collection.other_card:
        households = counted(collection.other_card, "household")
        notes.append(f"Left out: {households} last interviewed with a card that does not have this line.")
    if filters.people and figures.without_size:
        notes.append(f"Left out: {counted(figures.without_size, 'household')} of unknown size.")
    if figures.without_weight:
        notes.append(
            f"Counted with a weight of 1: {counted(figures.without_weight, 'household')} that had none."
        )
    sites = collection.empty_sites
    if figures.sites_visited:
        notes.append(only_some_sites(figures.sites_visited))
        if sites and figures.counts_leave_sites_out:
            notes.append(f"The counts of the poor leave out {listed(sites)}.")
    elif figures.clusters:
        notes.append(f"The range allows for a sample of {figures.clusters:,} clusters of neighbours.")
    if sites and not figures.sites_visited:
        notes.append(f"Left out, as they have no scored interview in this period: {listed(sites)}.")
    if collection.outside_rounds:
        outside = counted(collection.outside_rounds, "interview")
        notes.append(f"Dated in no round, and so counted only under dates or all dates: {outside}.")
    if figures.bias_removed:
        notes.append("The card's known bias has been taken off.")
    return notes


def compared(comparison: Comparison) -> str:
    return (
        f"{comparison.after.name}, against {comparison.before.name} · Below {the_line(comparison.line_title)}"
    )


def change_headline(comparison: Comparison, filters: Filters) -> str:
    if same := comparison.same_households:
        households = counted(same.n_before, "household")
        return _course(
            same, f"the people of the same {households}" if filters.people else f"the same {households}"
        )
    if comparison.everyone:
        return _course(comparison.everyone, f"all {unit(filters)} interviewed")
    if comparison.selection:
        return "No change can be measured yet, because these households were picked for their low scores."
    return "No change can be measured: one of these periods has no scored interview under this line."


def change_cautions(comparison: Comparison) -> list[str]:
    notes = []
    if selection := comparison.selection:
        if selection.score is None:
            evidence = "You say that households were picked by score."
        elif selection.recorded:
            evidence = f"Households were picked by the cut-off of {selection.score}."
        else:
            evidence = (
                f"The first scores stop at {selection.score}, as they do after a cut-off "
                "(if there was none, say so under More filters)."
            )
        notes.append(
            f"{evidence} Those picked for a low score rise at their next interview through noise alone, "
            "so change is measured only from a later interview."
        )
    if comparison.restarted:
        notes.append(
            f"Measured from the interview after that one: {counted(comparison.restarted, 'household')}."
        )
    if comparison.withheld:
        notes.append(
            f"Left out until they have a further interview: {counted(comparison.withheld, 'household')}."
        )
    if comparison.sites_visited:
        notes.append(only_some_sites(comparison.sites_visited))
    if comparison.across_cards:
        notes.append("Different cards were used. Their errors do not cancel, which widens the interval.")
    if (change := comparison.same_households or comparison.everyone) and change.small:
        notes.append("These are too few households to say much.")
    return notes


def _course(change: Change, who: str) -> str:
    span = change.change
    course = f"from {percent(change.before, 1)} to {percent(change.after, 1)}"
    if span.low <= 0 <= span.high:
        return (
            f"Among {who} there is no clear change. The rate went {course}: "
            f"{points(span.value, True)} percentage points, within a range of {point_range(span)}."
        )
    least, most = sorted([abs(span.low), abs(span.high)])
    verb = "fell" if span.value < 0 else "rose"
    return (
        f"Among {who}, poverty {verb} {course}: "
        f"by about {points(abs(span.value))} percentage points, between {points(least)} and {points(most)}."
    )


def part_rows(parts: Parts) -> list[dict[str, object]]:
    """Each part's standard deviation in points, and its share of the variance."""
    deviations = vars(parts)
    total = sum(value**2 for value in deviations.values()) or 1
    return [
        {"name": name, "why": why, "points": points(deviations[key]), "share": deviations[key] ** 2 / total}
        for key, (name, why) in PARTS.items()
    ]


def dated(window: Window) -> str:
    """A window's name, and for a whole round its dates."""
    if window.round is None or (window.start, window.end) != (EARLIEST, LATEST) or window.first == EARLIEST:
        return window.name
    return f"{window.name}: {spell(date_of(window.first))} to {spell(date_of(window.last))}"


def scope(portfolio: Portfolio, filters: Filters) -> list[str]:
    """The filters in force."""
    sites, named = portfolio.sites, []
    if filters.site:
        named.append(sites.names[sites.find(filters.site)])
    elif sites.limited:
        named.append("Your sites")
    if filters.agent:
        named.append(f"Agent {filters.agent}")
    for name, values in filters.where.items():
        named.append(f"{name}: {' or '.join(value or 'not recorded' for value in values)}")
    if filters.representative:
        named.append("Declared nationally representative")
    return named
