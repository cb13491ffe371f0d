"""Who counts, and for how much.

Within a window each family's latest interview counts. Weights are set next, and filters come last, so that
a filtered rate is a part of the whole one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from analytics.columns.frames import EARLIEST, LATEST, NONE, Interviews
from analytics.figures.clusters import NEARLY_ALL, Clusters
from analytics.figures.counted import Basis, Counted
from analytics.figures.draws import Draws, is_by_site, is_of_sites
from analytics.figures.filters import Filters, Window, date_of
from analytics.figures.portfolio import EVERY_ROW, Portfolio, SharedLine
from analytics.figures.villages import VillageFinder
from analytics.methods.sample import Sample
from analytics.methods.weights import active_by_site, at_least_scored, site_weights
from core.text import fold
from fieldwork.models import Draw
from fieldwork.models.programmes import NO_CLUSTERS

Per = Literal["round", "month"]
# The square of a smaller one would round to zero.
LEAST_WEIGHT = 1e-100


@dataclass(frozen=True)
class Latest:
    """Each family's latest interview in a window."""

    window: Window
    rows: np.ndarray


def inside(window: Window, interviews: Interviews, rounds: np.ndarray) -> np.ndarray:
    wanted = (interviews.day >= window.start) & (interviews.day <= window.end)
    return wanted if window.round is None else wanted & (rounds == window.round)


def last_of_each(rows: np.ndarray, family: np.ndarray) -> np.ndarray:
    families = family.take(rows)
    is_last = np.ones(len(rows), bool)
    is_last[:-1] = families[1:] != families[:-1]
    return rows[is_last]


class Counter:
    def __init__(self, portfolio: Portfolio) -> None:
        self.portfolio = portfolio
        self._active: dict[tuple[int, int], np.ndarray] = {}
        self.draws = Draws(portfolio)
        self.finder = VillageFinder(portfolio)

    def latest(self, window: Window) -> Latest:
        portfolio = self.portfolio
        rows = np.flatnonzero(inside(window, portfolio.interviews, portfolio.round_of))
        return Latest(window, last_of_each(rows, portfolio.snapshot.family))

    def latest_each(self, per: Per, window: Window) -> list[Latest]:
        """The latest interviews of each round or month that has some in the window, in order of time."""
        portfolio = self.portfolio
        rows = np.flatnonzero(inside(window, portfolio.interviews, portfolio.round_of))
        if not len(rows):
            return []
        if per == "round":
            windows = [Window("", round=NONE), *portfolio.round_windows]
            period = portfolio.round_of[rows] + 1
        else:
            windows, period = _months(portfolio.interviews.day[rows])
        ordered = rows[np.argsort(period, kind="stable")]
        parts = np.split(ordered, np.bincount(period, minlength=len(windows)).cumsum()[:-1])
        found = [
            Latest(one, last_of_each(part, portfolio.snapshot.family))
            for one, part in zip(windows, parts, strict=True)
            if len(part)
        ]
        found.sort(key=lambda latest: (latest.window.round == NONE, latest.window.first))
        found = [Latest(latest.window.within(window), latest.rows) for latest in found]
        self._count_active([latest.window for latest in found])
        return found

    def count(self, latest: Latest, line: SharedLine, filters: Filters) -> Counted:
        return self.weigh(latest, line).only(self.portfolio.passing(latest.rows, filters))

    def scale(self, whole: Counted, filters: Filters) -> float:
        """What turns weights into households of the sites in view. `whole` is not yet filtered."""
        if not whole.to_list:
            return 1.0
        wanted = self.portfolio.sites.within(filters.site)
        total = whole.sample.weights() @ (whole.scored & wanted.take(whole.site))
        return float(self.population(whole) @ wanted / total) if total else 1.0

    def count_in(self, window: Window, line: SharedLine, filters: Filters) -> Counted:
        return self.count(self.latest(window), line, filters)

    def weigh_lines(self, latest: Latest, lines: list[SharedLine]) -> list[Counted]:
        """Lines under which the same households are scored share their weights."""
        first = self.weigh(latest, lines[0])
        weighed = [first]
        for line in lines[1:]:
            cell = self.portfolio.cells(line, latest.rows)
            alike = replace(first, line=line, sample=replace(first.sample, cell=cell))
            weighed.append(alike if np.array_equal(alike.scored, first.scored) else self.weigh(latest, line))
        return weighed

    def weigh(self, latest: Latest, line: SharedLine) -> Counted:
        portfolio, rows = self.portfolio, latest.rows
        sample = Sample(portfolio.cells(line, rows), size=portfolio.interviews.size.take(rows))
        site, complete = portfolio.site_of(rows), portfolio.programme.complete_list
        counted = Counted(latest.window, line, rows, site, sample, "interviewed")
        scored = np.bincount(site, counted.scored, len(portfolio.sites))
        if portfolio.snapshot.has_weights:
            given = np.nan_to_num(portfolio.interviews.weight.take(rows), nan=1.0).clip(LEAST_WEIGHT)
            if (given != 1).any():
                listed = self.population(counted) if complete else self._known(counted, scored)
                counted = _with_given(replace(counted, to_list=complete), given, listed if complete else None)
                return self._in_clusters(counted, listed, scored)

        draw, from_list = self.draws.governing(rows)
        if draw is not None:
            return self._as_drawn(counted, draw, scored)
        if not (from_list or complete):
            return self._in_clusters(counted, self._known(counted, scored), scored)
        population = self.population(counted)
        return self._in_clusters(_by_site(counted, "sites", scored, population), population, scored)

    def _in_clusters(self, counted: Counted, listed: np.ndarray, scored: np.ndarray) -> Counted:
        """Unless the programme says, clusters are sites, or else the villages that an attribute shows."""
        programme = self.portfolio.programme
        declared = fold(programme.cluster_by)
        if declared == NO_CLUSTERS:
            return counted
        unlisted = bool(declared) and counted.population is None and not programme.complete_list
        listed, villages = self._open_to_visits(counted.rows, listed, scored), None
        if declared not in ("", "site"):
            villages = self.finder.named(declared, counted.window, counted.rows[counted.scored], listed)
        elif not declared and listed[scored > 0].sum() >= NEARLY_ALL * listed.sum():
            villages = self.finder.find(counted.window, counted.rows, counted.scored, listed)
        by = villages.attribute if villages else declared or "site"
        clusters = Clusters(self.portfolio, by, listed, scored, unlisted, villages)
        empty_sites = counted.empty_sites or np.flatnonzero(clusters.unvisited).tolist()
        return replace(counted, clusters=clusters, empty_sites=empty_sites)

    def _open_to_visits(self, rows: np.ndarray, listed: np.ndarray, scored: np.ndarray) -> np.ndarray:
        """`listed`, less the sites that had closed before these interviews or opened after them."""
        if not (len(rows) and listed[scored == 0].any()):
            return listed
        days, (opened, closed) = self.portfolio.interviews.day.take(rows), self._site_lives
        is_open = (opened <= days.max()) & (closed >= days.min())
        # Households with no site are not known to live elsewhere.
        is_open[0] = False
        return listed * (is_open | (scored > 0))

    @cached_property
    def _site_lives(self) -> tuple[np.ndarray, np.ndarray]:
        """By site, the first and last day on which it had a household.

        Where dates of joining are missing from an incomplete list, a site opened with its first interview.
        """
        portfolio = self.portfolio
        site, joined, left = portfolio.stays
        opened, closed, started = (
            np.full(len(portfolio.sites), day, joined.dtype) for day in (LATEST, EARLIEST, LATEST)
        )
        np.minimum.at(opened, site, joined)
        np.maximum.at(closed, site, left)
        if not portfolio.programme.complete_list:
            np.minimum.at(started, portfolio.site_of(EVERY_ROW), portfolio.interviews.day)
            opened = np.where((opened == EARLIEST) & (started < LATEST), started, opened)
        return opened, closed

    def _as_drawn(self, counted: Counted, draw: Draw, scored: np.ndarray) -> Counted:
        """A draw of single households has no clusters, once interviews have reached each of its sites."""
        portfolio, weights = self.portfolio, self.draws.weights(draw)
        family, complete = portfolio.snapshot.family.take(counted.rows), portfolio.programme.complete_list
        drawn, listed, across_sites = weights.take(family), self.population(counted), not is_by_site(draw)
        if portfolio.is_of_today and complete and not across_sites:
            population = listed
        else:
            # The draw stands for no one who was listed after it.
            is_new = counted.scored & (drawn == 0) & ~self.draws.was_listed(draw, family)
            estimate = self._drawn_population(counted, weights) + np.bincount(
                counted.site, is_new, len(scored)
            )
            population = at_least_scored(estimate, scored, listed)
        to_list = is_of_sites(draw) or (across_sites and complete)
        counted = replace(counted, drawn=weights, across_sites=across_sites, to_list=to_list)
        counted = _by_site(counted, "drawn", scored, population, drawn)
        if is_of_sites(draw):
            # A stray interview in a site that was not drawn does not stand for that site.
            scored = np.bincount(counted.site, counted.scored & (drawn > 0), len(scored))
            return replace(counted, clusters=Clusters(portfolio, "site", listed, scored), sites_drawn=True)
        if portfolio.programme.cluster_by == NO_CLUSTERS:
            return counted
        return replace(counted, clusters=Clusters(portfolio, "site", population, scored))

    def _drawn_population(self, counted: Counted, weights: np.ndarray) -> np.ndarray:
        """`population` as a draw's weights estimate it."""
        portfolio, window = self.portfolio, counted.window
        households, family = portfolio.households, portfolio.snapshot.family.take(counted.rows)
        is_seen = np.zeros(len(households), bool)
        is_seen[family] = True
        unseen = np.flatnonzero((weights > 0) & ~is_seen)
        unseen = unseen[portfolio.active_between(window.first, window.last, unseen)]
        site = np.append(counted.site, portfolio.sites.positions(households.site[unseen]))
        return np.bincount(site, weights.take(np.append(family, unseen)), len(portfolio.sites))

    def _known(self, counted: Counted, scored: np.ndarray) -> np.ndarray:
        """By site, the households on a list that may lack some. They matter where a site was not visited."""
        ever = self.portfolio.listed_by_site
        return self.population(counted) if ever[scored == 0].any() else np.maximum(ever, scored)

    def population(self, counted: Counted) -> np.ndarray:
        """By site: households in the programme during the window, and any others that were interviewed."""
        portfolio, window, site = self.portfolio, counted.window, counted.site
        if (window.first, window.last) not in self._active:
            self._count_active([window])
        households, family = (
            portfolio.households,
            portfolio.snapshot.family.take(counted.rows).astype(np.intp),
        )
        is_active = portfolio.active_between(window.first, window.last, family)
        # An interviewed household counts where it was interviewed, wherever it is listed now.
        listed_at = portfolio.sites.positions(households.site.take(family))
        odd, sites = np.flatnonzero((listed_at != site) | ~is_active), len(portfolio.sites)
        unseen = self._active[window.first, window.last] - np.bincount(listed_at[odd], is_active[odd], sites)
        return unseen + np.bincount(site[odd], minlength=sites)

    def _count_active(self, windows: list[Window]) -> None:
        counts = active_by_site(
            *self.portfolio.stays,
            np.array([window.first for window in windows]),
            np.array([window.last for window in windows]),
            len(self.portfolio.sites),
        )
        self._active |= {
            (window.first, window.last): row for window, row in zip(windows, counts, strict=True)
        }


def _with_given(counted: Counted, given: np.ndarray, listed: np.ndarray | None) -> Counted:
    """Given weights keep their proportions. A complete list says how many households they stand for."""
    covered, total = None, given @ counted.scored
    if listed is not None and total > 0:
        given = given * (listed.sum() / total)
        covered = np.full(len(given), counted.scored.sum() / listed.sum())
    return replace(counted, sample=replace(counted.sample, weight=given, covered=covered), basis="given")


def _by_site(
    counted: Counted,
    basis: Basis,
    scored: np.ndarray,
    population: np.ndarray,
    drawn: np.ndarray | None = None,
) -> Counted:
    weight, covered = site_weights(counted.site, counted.scored, population, drawn)
    return replace(
        counted,
        sample=replace(counted.sample, weight=weight, covered=covered),
        basis=basis,
        population=population,
        empty_sites=np.flatnonzero((population > 0) & (scored == 0)).tolist(),
    )


def _months(days: np.ndarray) -> tuple[list[Window], np.ndarray]:
    """The months in which these days lie, and each day's position among them."""
    first = int(days.min())
    offsets = days - first
    present = np.flatnonzero(np.bincount(offsets))
    months, position = np.unique(
        (present + first).astype("datetime64[D]").astype("datetime64[M]"), return_inverse=True
    )
    position_of_offset = np.zeros(present[-1] + 1, np.int16 if len(months) < 2**15 else np.int32)
    position_of_offset[present] = position
    windows = []
    for month in months:
        start, end = (int(edge.astype("datetime64[D]").astype(int)) for edge in (month, month + 1))
        windows.append(replace(Window.between(date_of(start), date_of(end - 1)), name=str(month)))
    return windows, position_of_offset.take(offsets)
