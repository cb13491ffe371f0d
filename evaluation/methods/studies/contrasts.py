"""One arm against the control, quickly: for balance, attrition and the effect on each question."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from core.errors import InputError
from evaluation.methods.baselines import adjusted_fit, fill_baseline
from evaluation.methods.bayes.result import LEVEL
from evaluation.methods.codes import units_by_group
from evaluation.methods.robust import robust_errors


@dataclass(frozen=True)
class Contrast:
    estimate: float
    low: float
    high: float
    p_value: float
    n: int


@dataclass(frozen=True)
class Arms:
    """By household: its arm (0 is the control), its unit of assignment, its stratum and its weight."""

    arm: np.ndarray
    cluster: np.ndarray
    stratum: np.ndarray | None = None
    weight: np.ndarray | None = None

    def contrast(self, arm: int, values: np.ndarray, baseline: np.ndarray | None = None) -> Contrast | None:
        """The difference within strata, with errors by unit of assignment. None on too little data."""
        rows = np.flatnonzero(np.isin(self.arm, (0, arm)) & ~np.isnan(values))
        treated, clusters = self.arm[rows] == arm, self.cluster[rows]
        fewest = int(units_by_group(treated, 2, clusters).min())
        if fewest < 2:
            return None
        if not np.ptp(values[rows]) or (baseline is not None and (values == baseline)[rows].all()):
            return Contrast(0.0, 0.0, 0.0, 1.0, len(rows))
        blocks, weights = (None if column is None else column[rows] for column in (self.stratum, self.weight))
        columns = {"Arm": treated} | ({"The constant": np.ones(len(rows))} if blocks is None else {})
        before = None if baseline is None else fill_baseline(baseline[rows])
        try:
            fit = adjusted_fit(columns, values[rows], before, clusters, weights=weights, blocks=blocks)
        except InputError:
            return None
        errors, direction = robust_errors(fit, clusters, fewest), np.eye(len(fit.coefficients))[0]
        estimate, se, df = float(fit.coefficients[0]), errors.se(direction), errors.df(direction)
        # Rounding error must not pass for a difference where there is no noise at all.
        se = max(se, 1e-9 * float(np.ptp(values[rows])))
        reach = float(stdtrit(df, (1 + LEVEL) / 2) * se)
        p_value = float(2 * stdtr(df, -abs(estimate) / se))
        return Contrast(estimate, estimate - reach, estimate + reach, p_value, len(rows))
