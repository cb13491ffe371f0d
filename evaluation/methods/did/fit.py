"""Estimate a programme's impact by difference in differences."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from core.errors import InputError
from core.progress import Progress, silent
from evaluation.methods.bayes.curve import Curve
from evaluation.methods.bayes.posterior import DRAWS, Better, Estimate, Posterior
from evaluation.methods.bayes.result import LEVEL, SEED, Result, check_summary
from evaluation.methods.did.belief import Belief
from evaluation.methods.did.comparison import Method, side_by_side
from evaluation.methods.did.likelihood import Likelihood
from evaluation.methods.did.models import Fit, fit_model, named_draws
from evaluation.methods.did.notes import notes_on
from evaluation.methods.did.observations import CELLS
from evaluation.methods.did.reading import Columns, read_observations
from evaluation.methods.did.trends import Trends, earlier_trends


@dataclass(frozen=True, kw_only=True, repr=False)
class Impact(Result):
    fit: Fit
    plain: bool
    likelihood: Likelihood
    belief: Belief
    # The answer under the default prior, where another was used.
    default_prior: Estimate | None
    trends: Trends | None

    @cached_property
    def methods(self) -> list[Method]:
        """Every model's answer on these rows, each on its own scale."""
        return side_by_side(self.fit, self.level, self.better)

    @cached_property
    def default_curve(self) -> Curve:
        return self.fit.posterior(self.plain)

    def details(self) -> dict[str, Any]:
        fit, honest = self.fit, self.fit.classical.honest
        return {
            "model": fit.model,
            "plain": self.plain,
            "classical": fit.classical.to_json(),
            "errors": honest and asdict(honest) | {"by": fit.data.clustered_by},
            "means": dict(zip(CELLS, fit.means.tolist(), strict=True)),
            "counterfactual": fit.counterfactual,
            "default_prior": self.default_prior and asdict(self.default_prior),
            "trends": self.trends and asdict(self.trends),
            "likelihood": self.likelihood.to_json(),
        }


History: TypeAlias = pd.DataFrame | Impact | Likelihood | None


def did(
    frame: pd.DataFrame,
    *,
    model: str = "poisson",
    plain: bool = False,
    better: Better = "higher",
    level: float = LEVEL,
    seed: int = SEED,
    progress: Progress = silent,
    **options: Any,
) -> Impact:
    """Compare the treated group's change with the comparison group's.

        did(frame, outcome="visits", treated="treated", post="post", cluster="village")

    Also takes the columns `unit`, `exposure`, `weight`, `covariates` and `period`. `model` is
    "poisson", "skellam" or "linear". `prior` is text such as "normal:0.1,0.2". `history` is an
    earlier study, as a table with the same columns or as its result. `control` names the untreated
    group. `start` names the programme's first round, where `post` holds several rounds or sites start
    at different times.
    """
    sampled = plain and model != "linear"
    if sampled:
        # Only the plain count models need emcee, whose import takes longer than their fit.
        from evaluation.methods.did.exact import sample_exact
    started = time.perf_counter()
    check_summary(level, better)
    progress(0.0, "Fitting the model")
    fit, belief, left_out = prepare(frame, model=model, plain=plain, better=better, **options)
    data, likelihood = fit.data, fit.likelihood(plain)
    if sampled:
        posterior = sample_exact(fit, belief, seed, progress)
    else:
        draws = belief.after(likelihood).draw(DRAWS, np.random.default_rng(seed))
        posterior = Posterior.of(named_draws(model, draws))

    default = fit.posterior(plain).summary(level, better) if belief.informative else None
    trends = earlier_trends(data, model == "poisson", level)
    unpaired = int((~fit.panel.complete).sum()) if fit.panel else 0
    return Impact.of(
        posterior,
        started=started,
        level=level,
        better=better,
        seed=seed,
        priors=belief.in_words(),
        n=len(data.outcome) - unpaired,
        left_out=left_out | ({"a unit seen only before or only after": unpaired} if unpaired else {}),
        notes=tuple(notes_on(fit, plain, belief, default, trends)),
        fit=fit,
        plain=plain,
        likelihood=likelihood,
        belief=belief,
        default_prior=default,
        trends=trends,
    )


def prepare(
    frame: pd.DataFrame,
    *,
    model: str,
    plain: bool,
    better: Better,
    prior: str | None = None,
    prior_rates: str | Sequence[str] = (),
    history: History = None,
    history_weight: float | None = None,
    start: str | None = None,
    **columns: Any,
) -> tuple[Fit, Belief, dict[str, int]]:
    """All that comes before the posterior: the classical fit, the priors, and the rows left out."""
    chosen = Columns(**columns)
    data, left_out = read_observations(frame, chosen, start)
    fit = fit_model(data, model)
    earlier = _earlier(history, chosen, model, plain)
    return fit, Belief.of(fit, better, prior, prior_rates, earlier, history_weight), left_out


def _earlier(history: History, columns: Columns, model: str, plain: bool) -> Likelihood | None:
    if isinstance(history, Impact):
        return history.fit.likelihood(plain)
    if not isinstance(history, pd.DataFrame):
        return history
    try:
        return fit_model(read_observations(history, columns)[0], model).likelihood(plain)
    except InputError as error:
        raise InputError(f"In the earlier study: {error}", "history") from None
