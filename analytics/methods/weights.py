"""Weights that make the scored households of each site stand for all of its households."""

import numpy as np


def site_weights(
    stratum: np.ndarray, scored: np.ndarray, population: np.ndarray, drawn: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each household's weight, and the share of its stratum that is covered.

    The scored households of a stratum share its `population` equally, which also makes up for those who
    did not respond. Where some have `drawn` weights, they share it in proportion to those, and the others
    stand only for themselves.
    """
    strata = len(population)
    respondents = np.bincount(stratum, scored, minlength=strata)
    population = np.maximum(population, respondents)
    weight = (np.maximum(population, 1) / np.maximum(respondents, 1))[stratum]
    if drawn is not None:
        others = np.bincount(stratum, scored & (drawn == 0), minlength=strata)
        claims = np.bincount(stratum, scored * drawn, minlength=strata)
        is_sample = (claims > 0) & (population > respondents)
        factor = np.divide(population - others, claims, out=np.ones(strata), where=is_sample)
        weight = np.where(is_sample[stratum], np.where(drawn > 0, drawn * factor[stratum], 1.0), weight)
    return weight, np.minimum(1 / weight, 1)


def at_least_scored(estimate: np.ndarray, scored: np.ndarray, listed: np.ndarray) -> np.ndarray:
    """A draw's `estimate` by site, raised to the households scored there.

    The sites that stood for those households, by counting more than are `listed`, give them up.
    """
    population = np.maximum(estimate, scored)
    beyond = np.maximum(population - listed, 0)
    if not beyond.any():
        return population
    return population - beyond * min((population - estimate).sum() / beyond.sum(), 1)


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
