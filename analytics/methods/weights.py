"""Weights that make the scored households of each site stand for all of its households."""

import numpy as np


def site_weights(
    stratum: np.ndarray, scored: np.ndarray, population: np.ndarray, drawn: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each household's weight, and the share of its stratum that is covered.

    The scored households of a stratum share its `population` equally, which also makes up for those who
    did not respond. Where some were `drawn` at random, the others stand only for themselves.
    """
    strata = len(population)
    respondents = np.bincount(stratum, scored, minlength=strata)
    population = np.maximum(population, respondents)
    weight = (np.maximum(population, 1) / np.maximum(respondents, 1))[stratum]
    if drawn is not None:
        sampled = np.bincount(stratum, scored & drawn, minlength=strata)
        remainder = np.maximum(population - (respondents - sampled), 1)
        if_drawn = np.where(drawn, (remainder / np.maximum(sampled, 1))[stratum], 1.0)
        weight = np.where(sampled[stratum] > 0, if_drawn, weight)
    return weight, 1 / weight


def active_by_site(
    site: np.ndarray, joined: np.ndarray, left: np.ndarray, starts: np.ndarray, ends: np.ndarray, sites: int
) -> np.ndarray:
    """Households in the programme at any time of each period (rows), by site (columns).

    They are those that joined by its end, less those that left before its start.
    """
    gone = np.flatnonzero(left < starts.max())
    return _up_to(site, joined, ends, sites) - _up_to(site[gone], left[gone], starts - 1, sites)


def _up_to(site: np.ndarray, day: np.ndarray, limits: np.ndarray, sites: int) -> np.ndarray:
    steps, step_of_limit = np.unique(limits, return_inverse=True)
    # Most lists give no dates, or only early ones, and searching for each is slow.
    cell, later = site.astype(np.intp), np.flatnonzero(day > steps[0])
    cell[later] += np.searchsorted(steps, day[later]) * sites
    counts = np.bincount(cell, minlength=(len(steps) + 1) * sites).reshape(-1, sites)
    return counts.cumsum(axis=0)[step_of_limit]
