"""How many villages and households a design needs, from the variance of its estimate."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy.special import nctdtr, stdtrit

from core.limits import SIMULATED_UNITS
from evaluation.methods.baselines import SPARE_CLUSTERS
from evaluation.methods.simulation.design import Design

VILLAGE_SIZES = (5, 10, 20, 40, 80)
# Below five villages a group, or ten units, the variance is too poorly known for this formula.
FEWEST_VILLAGES = 5
FEWEST_UNITS = 10


@dataclass(frozen=True)
class Size:
    """For each group. Without villages, `clusters` and `per_cluster` are None."""

    clusters: int | None
    per_cluster: int | None
    units: int
    power: float


def power(design: Design, units: int, clusters: int, level: float) -> float:
    """The chance that the default interval lies wholly on the impact's side of zero."""
    independent = clusters or units
    df = 2 * independent - 2
    by_village = design.randomised and bool(clusters) and df >= SPARE_CLUSTERS
    if design.counts:
        # Only the part of a unit's dispersion that changes between rounds survives the differencing.
        village = math.expm1(design.shock**2)
        passing = design.dispersion * (1 - design.correlation) * (1 + village)
        unit = float((1 / design.means(design.impact)).sum()) + 4 * passing
    else:
        slope = _baseline_slope(design, units / clusters if by_village else 1)
        village = (design.shock**2 * (1 + slope**2) + (design.village_sd * (1 - slope)) ** 2) / 2
        unit = 2 * design.sd**2 * (1 - 2 * slope * design.correlation + slope**2)
    se = math.sqrt(unit / units + 4 * village / independent)
    # The jackknife's error is larger than the true one by this factor.
    critical = stdtrit(df + 1, (1 + level) / 2) * math.sqrt((df + 1 + by_village) / df)
    if design.randomised:
        # The price of estimating the baseline's slope.
        se *= math.sqrt(1 + 1 / (2 * (clusters if by_village else units) - 4))
    missed = nctdtr(df, min(abs(design.impact) / se, 30.0), critical)
    return float(1 - np.nan_to_num(missed))


def _baseline_slope(design: Design, averaged: float) -> float:
    """How much of a mean of `averaged` baselines is taken off the follow-up: in a double difference, all."""
    if not design.randomised:
        return 1.0
    own = design.sd**2 / averaged
    return (design.correlation * own + design.village_sd**2) / (own + design.village_sd**2 + design.shock**2)


def sizes_needed(design: Design, level: float, wanted: float) -> list[Size]:
    """The smallest study with the `wanted` power: one answer, or one for each size of village."""
    if not design.clusters:
        return _smallest(design, level, wanted, None)
    own = round(design.units / design.clusters)
    return [size for each in sorted({own, *VILLAGE_SIZES}) for size in _smallest(design, level, wanted, each)]


def power_curve(design: Design, level: float, needed: list[Size]) -> list[Size]:
    """Power at sizes up to about twice those needed, for a chart."""
    curve = []
    largest = 2 * max((size.clusters or size.units for size in needed), default=0)
    for size in needed:
        fewest = FEWEST_VILLAGES if size.clusters else FEWEST_UNITS
        counts = np.unique(np.linspace(fewest, largest, 40).round().astype(int))
        curve += [_size(design, level, int(count), size.per_cluster) for count in counts]
    return curve


def _size(design: Design, level: float, count: int, per_cluster: int | None) -> Size:
    if per_cluster is None:
        return Size(None, None, count, power(design, count, 0, level))
    return Size(count, per_cluster, count * per_cluster, power(design, count * per_cluster, count, level))


def _smallest(design: Design, level: float, wanted: float, per_cluster: int | None) -> list[Size]:
    counts = range(
        FEWEST_VILLAGES if per_cluster else FEWEST_UNITS, SIMULATED_UNITS // (per_cluster or 1) + 1
    )
    place = bisect_left(counts, wanted, key=lambda count: _size(design, level, count, per_cluster).power)
    return [_size(design, level, count, per_cluster) for count in counts[place : place + 1]]
