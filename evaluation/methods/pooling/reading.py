"""From a table to sites, refusing what cannot be pooled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from core.errors import InputError
from core.limits import POOLED_SITES
from core.wording import listed
from evaluation.methods.bayes.priors import is_scale
from evaluation.methods.controls import treated_rows
from evaluation.methods.pooling.predictors import with_predictors
from evaluation.methods.pooling.regressions import reduce_sites
from evaluation.methods.pooling.site_fit import Households
from evaluation.methods.pooling.sites import Sites
from evaluation.methods.rows import Rows, find_group, note_on_lost

Model = Literal["summary", "household"]


@dataclass(frozen=True)
class SiteData:
    sites: Sites
    model: Model
    n: int
    left_out: dict[str, int]
    notes: list[str]


def read_sites(
    frame: pd.DataFrame,
    *,
    site: str,
    estimate: str | None = None,
    se: str | None = None,
    outcome: str | None = None,
    treatment: str | None = None,
    control: str | None = None,
    baseline: str | None = None,
    cluster: str | None = None,
    weight: str | None = None,
    model: Model | None = None,
    standardise: bool = False,
    same_units: bool = False,
    predictors: Sequence[str] = (),
    site_frame: pd.DataFrame | None = None,
    without: Sequence[str] = (),
) -> SiteData:
    """Give `estimate` and `se` for a row a site, or `outcome` and `treatment` for a row a household."""
    rows = Rows(frame)
    rows.refuse_shared(
        site=site, estimate=estimate, se=se, outcome=outcome, treatment=treatment, baseline=baseline
    )
    codes, names = rows.groups(site)
    skipped = [find_group(names, name, "site", "without") for name in without]
    rows.leave_out(np.isin(codes, [names.index(name) for name in skipped]), "a site that you left out")
    notes: list[str] = []
    if model not in (None, "summary", "household"):
        raise InputError("The model is either 'household' or 'summary'.", "model")
    if estimate and se and not (outcome or treatment):
        if baseline or cluster or weight or standardise or model == "household":
            raise InputError(
                "A baseline, clusters, weights, standardising and the household model need household rows "
                "(an outcome and a treatment), not each site's estimate."
            )
        model = "summary"
        sites, lost = _given(rows, codes, names, estimate, se)
    elif outcome and treatment and not (estimate or se):
        model = model or "household"
        households = Households(
            outcome=rows.measures(outcome),
            treated=treated_rows(rows, treatment, control),
            baseline=rows.measures(baseline) if baseline else None,
            clusters=rows.groups(cluster)[0] if cluster else None,
            weights=rows.weights(weight) if weight else None,
        )
        codes, names, lost = _enough_sites(rows, codes, names)
        sites, notes = reduce_sites(
            households if rows.kept.all() else households.take(rows.kept),
            codes,
            names,
            robust=model == "summary",
            standardise=standardise,
            same_units=same_units,
        )
        sites = sites.effects_only() if model == "summary" else sites
    else:
        raise InputError(
            "Name either the estimate and se columns (a row for each site), "
            "or the outcome and treatment columns (a row for each household)."
        )
    if predictors:
        sites = with_predictors(sites, site, predictors, frame, site_frame)
    elif site_frame is not None:
        raise InputError("Name the predictors to take from the site file.", "predictors")
    lost = [name for name in lost if name not in skipped]
    return SiteData(sites, model, int(rows.kept.sum()), rows.left_out, note_on_lost(lost) + notes)


def _given(
    rows: Rows, codes: np.ndarray, names: list[str], estimate: str, se: str
) -> tuple[Sites, list[str]]:
    estimates, errors = rows.numbers(estimate), rows.numbers(se)
    codes, names, lost = _enough_sites(rows, codes, names)
    counts = np.bincount(codes)
    if counts.max() > 1:
        repeated = counts.argmax()
        places = [str(row) for row in rows.frame.index[rows.kept][codes == repeated]]
        raise InputError(
            f"Site {names[repeated]} appears more than once, in rows {listed(places)}. Keep one row for each "
            "site; if the table holds several outcomes, filter it to one (--where COLUMN=VALUE).",
            "site",
        )
    order = np.argsort(codes)
    estimates, errors = estimates[rows.kept][order], errors[rows.kept][order]
    for name, error in zip(names, errors, strict=True):
        if not is_scale(error):
            raise InputError(f"Site {name} has a standard error of {error:g}. It must be above zero.", "se")
    return Sites.from_estimates(names, estimates, errors), lost


def _enough_sites(rows: Rows, codes: np.ndarray, names: list[str]) -> tuple[np.ndarray, list[str], list[str]]:
    codes, names, lost = rows.present(codes, names)
    if len(names) == 1:
        raise InputError(f"Only one site, {names[0]}, has usable rows. Pooling needs at least two.", "site")
    if len(names) > POOLED_SITES:
        raise InputError(
            f"There are {len(names):,} sites; the limit is {POOLED_SITES:,}. Check the site column.", "site"
        )
    return codes, names, lost
