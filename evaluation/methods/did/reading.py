"""From a table to observations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core import tables
from core.errors import InputError
from core.limits import COVARIATE_COLUMNS
from core.tables.lookup import cell_error
from core.wording import listed
from evaluation.methods.codes import renumber
from evaluation.methods.controls import treated_rows
from evaluation.methods.did import rounds
from evaluation.methods.did.observations import Observations
from evaluation.methods.did.rounds import Coded
from evaluation.methods.rows import Rows


@dataclass(frozen=True, kw_only=True)
class Columns:
    outcome: str
    treated: str
    post: str
    control: str | None = None
    unit: str | None = None
    cluster: str | None = None
    exposure: str | None = None
    weight: str | None = None
    covariates: Sequence[str] = ()
    period: str | None = None


def read_observations(
    frame: pd.DataFrame, columns: Columns, start: str | None = None
) -> tuple[Observations, dict[str, int]]:
    """The usable rows, and how many were left out for each reason.

    `start` is the programme's first round. Beside a post column of yes and no, it keeps, of the treated
    sites, those that begin then.
    """
    rows = Rows(frame)
    rows.refuse_shared(outcome=columns.outcome, treated=columns.treated, post=columns.post)
    rows.refuse_shared(outcome=columns.outcome, exposure=columns.exposure, unit=columns.unit)
    outcome = rows.measures(columns.outcome)
    treated = treated_rows(rows, columns.treated, columns.control)
    periods, reading = None, ""
    if _marks_before_and_after(frame, columns.post):
        post = rows.flags(columns.post) == 1
    else:
        periods, first = rounds.split_rounds(frame, columns.post, start)
        rows.leave_out(periods.codes < 0, f"missing {columns.post}")
        post, start = periods.codes >= first, None
        before, after = listed(periods.names[:first]), listed(periods.names[first:])
        reading = f"In the column {columns.post}, before the programme means {before}; after means {after}."
    units = Coded(*rows.groups(columns.unit)) if columns.unit else None
    clusters = Coded(*rows.groups(columns.cluster)) if columns.cluster else None
    weights = rows.weights(columns.weight) if columns.weight else np.ones(len(frame))
    exposure = _exposure(rows, columns.exposure, outcome) if columns.exposure else np.ones(len(frame))
    covariates = {name: _covariate(rows, name) for name in _covariate_names(frame, columns)}
    if columns.period:
        periods = rounds.in_time_order(frame, columns.period)
        rows.leave_out(periods.codes < 0, f"missing {columns.period}")
    if start is not None:
        post = _keep_wave(rows, start, periods, clusters or units, treated, post)

    kept = rows.kept
    treated, post = treated[kept], post[kept]
    units, clusters, periods = (
        each and Coded(each.codes[kept], each.names) for each in (units, clusters, periods)
    )
    unit_codes = _unit_codes(units, clusters, treated) if units else None
    if periods:
        rounds.refuse_staggered(periods, clusters or units, treated, post)
    else:
        rounds.refuse_hidden_stagger(frame, kept, clusters or units, treated, post)
        if units and unit_codes is units.codes:
            rounds.refuse_uneven_panel(units, treated, post)
    names, values = _design_columns(covariates, kept, treated, post)
    data = Observations(
        outcome=outcome[kept],
        treated=treated,
        post=post,
        exposure=exposure[kept],
        weights=weights[kept] / weights[kept].mean(),
        covariates=values,
        covariate_names=names,
        units=unit_codes,
        clusters=clusters.codes if clusters else None,
        periods=periods.codes if periods else None,
        period_names=tuple(periods.names) if periods else (),
        name=columns.outcome,
        reading=reading,
        rows=frame.index.to_numpy()[kept],
    )
    return data, rows.left_out


def _marks_before_and_after(frame: pd.DataFrame, column: str) -> bool:
    """Not if it holds "Follow-up" and "Endline", which both read as after, but are two rounds."""
    marks, stray = tables.parse_flags(frame, column)
    return not stray.any() and (0 in marks or len(tables.groups(frame, column)[1]) < 2)


def _exposure(rows: Rows, column: str, outcome: np.ndarray) -> np.ndarray:
    exposure = rows.numbers(column)
    rows.leave_out((exposure == 0) & (outcome == 0), f"zero {column}")
    faulty = (exposure < 1e-30) & rows.kept
    if faulty.any():
        column = tables.find_column(rows.frame, column)
        raise cell_error(rows.frame, column, faulty, "is not above zero, as an exposure must be.")
    return exposure


def _covariate_names(frame: pd.DataFrame, columns: Columns) -> list[str]:
    given = [columns.covariates] if isinstance(columns.covariates, str) else columns.covariates
    names = list(dict.fromkeys(tables.find_column(frame, name) for name in given))
    if tables.find_column(frame, columns.outcome) in names:
        raise InputError(f"The outcome, {columns.outcome}, cannot also be a covariate.", "covariates")
    return names


def _covariate(rows: Rows, column: str) -> np.ndarray | Coded:
    """Numbers, or categories. A stray word among numbers is a slip, not a reason for categories."""
    values, faulty = tables.parse_numbers(rows.frame, column)
    labelled = column in rows.frame.attrs.get("codes", {})
    if not labelled and faulty.sum() <= np.isfinite(values).sum():
        return rows.measures(column)
    return Coded(*rows.categories(column))


def _design_columns(
    covariates: dict[str, np.ndarray | Coded], kept: np.ndarray, treated: np.ndarray, post: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray]:
    """A column for each number, and for each category that is not a reference."""
    found: dict[str, np.ndarray] = {}
    for name, values in covariates.items():
        if isinstance(values, Coded):
            codes = values.codes[kept]
            others = _beside_references(codes, treated, post)[: COVARIATE_COLUMNS + 1]
            found |= {f"{name}: {values.names[code]}": codes == code for code in others}
        else:
            found[name] = values[kept]
        if len(found) > COVARIATE_COLUMNS:
            raise InputError(
                f"With {name}, the covariates need more than {COVARIATE_COLUMNS} columns (one for each "
                "category). Merge categories, or name it as the cluster.",
                "covariates",
            )
    return tuple(found), np.array(list(found.values()), dtype=float).reshape(len(found), kept.sum()).T


def _beside_references(codes: np.ndarray, treated: np.ndarray, post: np.ndarray) -> np.ndarray:
    """All but the first; or, where each lies on one side, as districts and rounds do, each side's first."""
    present = np.unique(codes)
    for side in (treated, post):
        inside, outside = np.unique(codes[side]), np.unique(codes[~side])
        if len(inside) + len(outside) == len(present):
            return np.concatenate([outside[1:], inside[1:]])
    return present[1:]


def _unit_codes(units: Coded, clusters: Coded | None, treated: np.ndarray) -> np.ndarray:
    codes = units.codes
    if clusters:
        pairs, count = renumber(codes * len(clusters.names) + clusters.codes)
        # Households numbered from 1 in every village are not the same households; a few movers are.
        if count > 1.5 * np.count_nonzero(np.bincount(codes)):
            codes = pairs
    times_treated = np.bincount(codes, treated)
    changed = (times_treated > 0) & (times_treated < np.bincount(codes))
    if changed.any():
        name = units.names[units.codes[changed[codes].argmax()]]
        others = f" (as do {changed.sum() - 1:,} more)" if changed.sum() > 1 else ""
        raise InputError(
            f"Unit {name} changes group{others}: it is treated in some rows and not in others. The treated "
            "column must give the group that a unit was assigned to, the same in every round. If units start "
            "at different times, mark their start in the post column, and name the period and one start. If "
            "each group numbers its units from 1, give them codes of their own.",
            "treated",
        )
    return codes


def _keep_wave(
    rows: Rows, start: str, periods: Coded | None, sites: Coded | None, treated: np.ndarray, post: np.ndarray
) -> np.ndarray:
    """Leave out the other waves, and return `post` as this wave's calendar sets it."""
    if not (periods and sites):
        raise InputError(
            "To choose one start, also name the period column, and the cluster or unit.", "start"
        )
    wanted = rounds.find_start(periods, start)
    first = rounds.starts(sites.codes, periods.codes, treated & post & rows.kept)
    if not (first == wanted).any():
        raise InputError(f"No treated site starts in round {start}.", "start")
    rows.leave_out(treated & (first[sites.codes] != wanted), "another start")
    return periods.codes >= wanted
