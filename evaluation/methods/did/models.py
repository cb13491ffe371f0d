"""The three models behind one face: a classical fit, a likelihood for the impact, a default prior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from core.errors import InputError
from evaluation.methods.bayes.curve import Curve
from evaluation.methods.did.classical import Classical, fit_linear, fit_poisson
from evaluation.methods.did.likelihood import Likelihood, plain_poisson
from evaluation.methods.did.observations import Observations
from evaluation.methods.did.priors import Prior
from evaluation.methods.did.skellam import Panel, fit_panel
from evaluation.methods.did.updating import update

MODELS = ("poisson", "skellam", "linear")
SCALES = {"poisson": "on the log scale", "skellam": "in counts", "linear": "in the outcome's units"}
LOG_SCALE_SD = 2.5
OUTCOME_SDS = 10


@dataclass(frozen=True)
class Fit:
    model: str
    data: Observations
    classical: Classical
    panel: Panel | None = None

    @cached_property
    def _plain(self) -> Likelihood:
        if self.panel:
            return self.panel.likelihood()
        if self.model == "poisson":
            return plain_poisson(self.data, self.classical)
        return Likelihood(self.model, self.classical.estimate, self.classical.se, self.classical.df)

    def likelihood(self, plain: bool = False) -> Likelihood:
        """The model's own likelihood if `plain`; else one as wide as the data's real variation."""
        if plain:
            return self._plain
        self.data.check_clusters()
        honest = self.classical.honest
        if honest is None or honest.se <= 1e-9 * max(self.classical.se, abs(self.classical.estimate), 1e-200):
            raise InputError(
                f"{self.data.name} changes alike in every {self.data.clustered_by} of each group, so there "
                "is nothing to measure its error by. The plain model gives the interval that theory "
                "implies.",
                "plain",
            )
        if self.panel:
            return self._plain.rescaled(self.classical.estimate, honest)
        return Likelihood(self.model, self.classical.estimate, honest.se, honest.df)

    @cached_property
    def default_prior(self) -> Prior:
        if self.model == "poisson":
            return Prior("normal", 0.0, LOG_SCALE_SD)
        if self.panel:
            # A unit's counts are summed over its rows, and may all be zero.
            spread = max(self.panel.spread, self.panel.se)
        else:
            spread = float(np.std(self.data.outcome / self.data.exposure, ddof=1))
        return Prior("normal", 0.0, OUTCOME_SDS * spread)

    def posterior(self, plain: bool = False) -> Curve:
        """Under the default prior."""
        return update(self.default_prior, [(self.likelihood(plain), 1.0)])

    @property
    def means(self) -> np.ndarray:
        """The four observed means, on the scale that the impact is measured on."""
        return self.panel.means if self.panel else self.data.means

    @property
    def counterfactual(self) -> float:
        """The treated group's mean afterwards, with the estimated impact taken out."""
        if self.model == "poisson":
            return float(self.means[3] * np.exp(-self.classical.estimate))
        return float(self.means[3] - self.classical.estimate)


def in_percent(log_ratios: ArrayLike) -> np.ndarray:
    return 100 * np.expm1(np.minimum(log_ratios, 100))


def named_draws(model: str, impact: np.ndarray) -> dict[str, np.ndarray]:
    if model != "poisson":
        return {"impact": impact}
    return {"impact": impact, "percent": in_percent(impact)}


def fit_model(data: Observations, model: str) -> Fit:
    if model not in MODELS:
        raise InputError(f"The model must be one of {', '.join(MODELS)}.", "model")
    data.check_cells()
    if model == "skellam":
        panel = fit_panel(data)
        return Fit(model, data, panel.classical, panel)
    return Fit(model, data, fit_poisson(data) if model == "poisson" else fit_linear(data))
