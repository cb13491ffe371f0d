"""The households that were scored in both of two windows."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.columns.frames import NONE
from analytics.figures.counted import Counted
from analytics.figures.filters import Picked
from analytics.figures.picked import Selection, deciding, overruled, selection_among
from analytics.figures.portfolio import Portfolio
from analytics.methods.weights import site_weights


@dataclass(frozen=True)
class Panel:
    """`start` and `end` are each pair's interviews. `seen_again` and `found` (scored both times) have an
    entry for each of the first window's households."""

    start: Counted
    end: Counted
    seen_again: np.ndarray
    found: np.ndarray
    selection: Selection | None = None
    restarted: int = 0
    withheld: int = 0


def find_panel(
    portfolio: Portfolio, first: Counted, second: Counted, passing: np.ndarray | None, picked: Picked
) -> Panel:
    """`passing` chooses among the first interviews. Pairs are weighted before it is applied."""
    match = _matches(portfolio, first, second)
    seen_again = match != NONE
    found = first.scored & np.append(second.scored, False).take(match)
    start, end = _pairs(portfolio, first, second, match, found)
    selection, decided = _selection(portfolio, start, end, picked)
    if passing is not None:
        start, end, decided = start.only(passing[found]), end.only(passing[found]), decided[passing[found]]
        seen_again, found = seen_again[passing], found[passing]
        # A filter can itself pick households by their score.
        selection = selection or _selection(portfolio, start, end, picked)[0]
    if selection is None:
        return Panel(start, end, seen_again, found)
    start, usable = _restarted(portfolio, start, end, decided)
    restarted, withheld = int((decided & usable).sum()), int((~usable).sum())
    return Panel(start.only(usable), end.only(usable), seen_again, found, selection, restarted, withheld)


def _selection(
    portfolio: Portfolio, start: Counted, end: Counted, picked: Picked
) -> tuple[Selection | None, np.ndarray]:
    """Whether these households were picked by score, and which first interviews can have decided that."""
    decided = deciding(portfolio, start.rows)
    selection = selection_among(portfolio, start.line, start.rows[decided], end.rows[decided])
    return overruled(selection, picked), decided


def _matches(portfolio: Portfolio, first: Counted, second: Counted) -> np.ndarray:
    """For each of the first interviews, the place of its family's later one among the second, or NONE."""
    family = portfolio.snapshot.family
    place = np.full(len(portfolio.households), NONE, np.intp)
    place[family.take(second.rows)] = np.arange(len(second.rows))
    match = place.take(family.take(first.rows))
    return np.where(np.append(second.rows, NONE).take(match) > first.rows, match, NONE)


def _pairs(
    portfolio: Portfolio, first: Counted, second: Counted, match: np.ndarray, found: np.ndarray
) -> tuple[Counted, Counted]:
    """The two interviews of each household found again, weighted to stand for the first window's sites.

    A site in which none was found again counts as not visited.
    """
    start, end = first.only(found), second.only(match[found])
    sample, site = start.sample, first.site
    # The chances with which the second window's draw reached sites are the pairs' too.
    clustered = second if second.sites_drawn and not first.sites_drawn else first
    design = second if second.across_sites and first.drawn is None else clustered
    if first.basis == "given" or second.basis == "given":
        start = replace(start, basis="given")
        source, among = (sample, first) if first.basis == "given" else (end.sample, second)
        covered = None if source.covered is None else source.covered * len(start.rows) / len(among.rows)
        sample = replace(sample, weight=source.weight, covered=covered)
    elif design.population is not None or second.basis == "drawn":
        population = design.population
        if population is None:
            population = np.bincount(site, minlength=len(portfolio.sites))
        drawn = second.drawn if design.drawn is None else design.drawn
        if drawn is not None:
            drawn = drawn.take(portfolio.snapshot.family.take(start.rows))
        weight, covered = site_weights(start.site, np.ones(len(start.rows), bool), population, drawn)
        sample = replace(sample, weight=weight, covered=covered)
    clusters = clustered.clusters
    if clusters is not None:
        scored = np.bincount(start.site, minlength=len(portfolio.sites)) * (clusters.scored > 0)
        clusters = replace(clusters, scored=np.minimum(scored, clusters.listed))
        later = second.clusters and second.clusters.villages
        if later and later.reach < (clusters.villages.reach if clusters.villages else clusters.reach()[0][0]):
            clusters = replace(clusters, by=later.attribute, villages=later)
    start = replace(start, sites_drawn=design.sites_drawn, to_list=design.to_list)
    return replace(start, sample=sample, clusters=clusters), end


def _restarted(
    portfolio: Portfolio, start: Counted, end: Counted, decided: np.ndarray
) -> tuple[Counted, np.ndarray]:
    """Start from the interview after the deciding one. Also which pairs have such a scored interview."""
    rows = start.rows + decided
    moved = replace(start, rows=rows, sample=replace(start.sample, cell=portfolio.cells(start.line, rows)))
    day = portfolio.interviews.day
    return moved, ~decided | (
        moved.scored & (day.take(rows) < np.minimum(day.take(end.rows), end.window.first))
    )
