"""Classical difference in differences: b0 + b1 treated + b2 post + b3 treated x post + covariates.

The tests check it against statsmodels, which has no CR2 and no cluster jackknife for Poisson, and whose
import alone takes longer than a fit of half a million rows.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import chdtrc, ndtri, xlogy

from core.errors import InputError
from evaluation.methods.codes import renumber, totals
from evaluation.methods.did.observations import CELLS, DOUBLE_DIFFERENCE, Observations
from evaluation.methods.robust import Errors, LeastSquares, least_squares, robust_errors

TERMS = ("intercept", "treated", "post", "impact")
IMPACT = 3
CELL_DESIGN = np.array([[1, 0, 0, 0], [1, 0, 1, 0], [1, 1, 0, 0], [1, 1, 1, 1]], dtype=float)
NEWTON_STEPS = 40


@dataclass(frozen=True)
class Honest:
    """The error that the default interval rests on."""

    se: float
    df: float
    method: str
    clusters: int

    @classmethod
    def of(cls, errors: Errors, term: int) -> Self:
        contrast = np.eye(errors.shifts.shape[1])[term]
        return cls(errors.se(contrast), errors.df(contrast), errors.method, errors.clusters)


@dataclass(frozen=True, kw_only=True)
class Classical:
    names: tuple[str, ...]
    coefficients: np.ndarray
    covariance: np.ndarray
    df: int
    estimate: float
    se: float
    # These three are None where a cell has one cluster only.
    robust_errors: np.ndarray | None
    robust_se: float | None
    honest: Honest | None
    # These three are for Poisson only.
    deviance: float | None = None
    pearson: float | None = None
    fitted: np.ndarray | None = field(default=None, repr=False)

    def intervals(self, level: float) -> dict[str, tuple[float, float]]:
        """The impact's, by kind of error."""
        z, errors = float(ndtri((1 + level) / 2)), {"plain": self.se, "robust": self.robust_se}
        return {
            kind: (self.estimate - z * se, self.estimate + z * se)
            for kind, se in errors.items()
            if se is not None
        }

    def to_json(self) -> dict:
        errors = np.sqrt(np.diag(self.covariance))
        report: dict = {"estimate": self.estimate, "se": self.se, "robust_se": self.robust_se, "df": self.df}
        if self.deviance is not None and self.pearson is not None:
            report |= {"deviance": self.deviance, "pearson": self.pearson}
            if self.df:
                report["dispersion"] = self.pearson / self.df
                report["deviance_p"] = float(chdtrc(self.df, self.deviance))
                report["pearson_p"] = float(chdtrc(self.df, self.pearson))
        report["coefficients"] = [
            {
                "name": name,
                "estimate": float(self.coefficients[index]),
                "se": float(errors[index]),
                "robust_se": None if self.robust_errors is None else float(self.robust_errors[index]),
            }
            for index, name in enumerate(self.names)
        ]
        return report


def fit_linear(data: Observations) -> Classical:
    """Least squares on the outcome per unit of exposure."""
    names = TERMS + data.covariate_names
    outcome = data.outcome / data.exposure
    fit = least_squares(_design(data), outcome, weights=data.weights, names=names)
    if fit.residual_df < 1 or np.abs(fit.residuals).max() <= 1e-12 * np.abs(outcome).max():
        raise InputError(
            f"{data.name} does not vary within the four cells, so there is nothing to measure error by. "
            "Give a row for each household, not totals or means.",
            "outcome",
        )
    return describe(fit, names, data.independent, int(data.clusters_by_cell.min()))


def fit_poisson(data: Observations) -> Classical:
    data.check_counts()
    for cell in np.flatnonzero(data.means == 0):
        raise InputError(
            f"Every count is zero in the cell '{CELLS[cell]}', so an impact in percent does not exist. "
            "The linear model, or for a panel the skellam model, gives the impact in counts.",
            "model",
        )
    names = TERMS + data.covariate_names
    fit, fitted = _maximise(data, names)
    counts, weights = data.outcome, data.weights
    return replace(
        _describe(fit, names, fit.unscaled_covariance, *_poisson_errors(fit, data)),
        deviance=max(float(2 * weights @ (xlogy(counts, counts / fitted) - counts + fitted)), 0.0),
        pearson=float(weights @ ((counts - fitted) ** 2 / fitted)),
        fitted=fitted,
    )


def describe(
    fit: LeastSquares, names: tuple[str, ...], clusters: np.ndarray | None, smallest_group: int
) -> Classical:
    """A linear fit whose first term named "impact" is the impact."""
    covariance = fit.unscaled_covariance * fit.residual_variance
    if smallest_group < 2:
        return _describe(fit, names, covariance, None, None)
    honest = Honest.of(robust_errors(fit, clusters, smallest_group), names.index("impact"))
    return _describe(fit, names, covariance, honest, _sandwich(fit, clusters, corrected=True))


def cell_rows(data: Observations) -> np.ndarray:
    """The design's row for each cell, at the mean covariates."""
    return np.hstack([CELL_DESIGN, np.tile(data.covariates.mean(axis=0), (4, 1))])


def _poisson_errors(fit: LeastSquares, data: Observations) -> tuple[Honest | None, np.ndarray | None]:
    smallest = int(data.clusters_by_cell.min())
    if smallest < 2:
        return None, None
    errors = robust_errors(fit, data.independent, smallest)
    honest = Honest.of(errors, IMPACT)
    if errors.method == "jackknife":
        honest = replace(honest, se=_jackknife_in_logs(errors, data))
    return honest, _sandwich(fit, data.independent, corrected=data.independent is not None)


def _describe(
    fit: LeastSquares,
    names: tuple[str, ...],
    covariance: np.ndarray,
    honest: Honest | None,
    robust: np.ndarray | None,
) -> Classical:
    impact = names.index("impact")
    return Classical(
        names=names,
        coefficients=fit.coefficients,
        covariance=covariance,
        df=fit.residual_df,
        estimate=float(fit.coefficients[impact]),
        se=float(np.sqrt(covariance[impact, impact])),
        robust_errors=robust,
        robust_se=None if robust is None else float(robust[impact]),
        honest=honest,
    )


def _design(data: Observations) -> np.ndarray:
    design = np.empty((len(data.outcome), len(TERMS) + len(data.covariate_names)), order="F")
    design[:, : len(TERMS)] = CELL_DESIGN[data.cells]
    design[:, len(TERMS) :] = data.covariates
    return design


def _maximise(data: Observations, names: tuple[str, ...]) -> tuple[LeastSquares, np.ndarray]:
    """Newton's method, started at the four observed rates, which are the answer without covariates."""
    design, counts = _design(data), data.outcome
    predictor = np.log(data.means)[data.cells]
    fitted = data.exposure * np.exp(predictor)
    for _ in range(NEWTON_STEPS):
        working = predictor + counts / fitted - 1
        fit = least_squares(design, working, weights=data.weights, precisions=fitted, names=names)
        step = working - fit.residuals - predictor
        if np.abs(step).max() < 1e-8:
            return fit, fitted
        while _gain(data, fitted, step) < 0 and np.abs(step).max() > 1e-4:
            step /= 2
        predictor = predictor + step
        fitted = np.maximum(data.exposure * np.exp(predictor), 1e-200)
    sway = np.abs(fit.coefficients[len(TERMS) :]) * np.ptp(data.covariates, axis=0)
    raise InputError(
        f"The Poisson fit does not settle: the counts are all zero at some values of "
        f"{data.covariate_names[int(sway.argmax())]}. Leave that covariate out, or use the linear model.",
        "covariates",
    )


def _gain(data: Observations, fitted: np.ndarray, step: np.ndarray) -> float:
    return float(data.weights @ (data.outcome * step - fitted * np.expm1(np.minimum(step, 100))))


def _jackknife_in_logs(errors: Errors, data: Observations) -> float:
    """One Newton step gives each cell's rate without a cluster; its log makes the jackknife exact.

    With covariates it is close to exact. Where one cluster holds all of a cell's events the log
    does not exist, and the step itself stands in.
    """
    correction = np.sqrt(1 - 1 / errors.clusters)
    steps = errors.shifts @ cell_rows(data).T / -correction
    finite = steps > -1 + 1e-6
    moves = np.where(finite, np.log1p(steps * finite), steps)
    return float(np.linalg.norm(moves @ DOUBLE_DIFFERENCE) * correction)


def _sandwich(fit: LeastSquares, clusters: np.ndarray | None, *, corrected: bool) -> np.ndarray:
    """The usual cluster-robust errors, with the small-sample factor of Stata and statsmodels."""
    scores = fit.basis * (fit.residuals * fit.root_weights)[:, None]
    if clusters is not None:
        codes, count = renumber(clusters)
        scores = totals(codes, scores, count)
    variances = np.diag(fit.inverse_root @ (scores.T @ scores) @ fit.inverse_root.T)
    if corrected:
        variances = (
            variances * len(scores) / (len(scores) - 1) * (len(fit.basis) - 1) / max(fit.residual_df, 1)
        )
    return np.sqrt(np.maximum(variances, 0))
