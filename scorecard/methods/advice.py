"""The answer to "which cut-off?", the same for the command, the page and the API."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from core.errors import InputError
from core.wording import percent
from scorecard.methods.card import Card, Line
from scorecard.methods.cutoffs import NOBODY, Cutoff, CutoffTable, choose_by_likelihood
from scorecard.methods.fields import SCORES

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Advice:
    """`table` is None where nothing says how many households get each score."""

    line: Line
    cutoff: int
    goal: str
    table: CutoffTable | None
    benefits: Sequence[float] | None

    @property
    def best(self) -> Cutoff | None:
        if self.table is None:
            return None
        return self.table.nobody if self.cutoff == NOBODY else self.table.rows[self.cutoff]

    @property
    def sentence(self) -> str:
        if self.cutoff == NOBODY:
            return f"Target nobody: no cut-off that takes anyone in gives {self.goal}."
        return f"Target scores of {self.cutoff} or less, for {self.goal}."

    @property
    def consequence(self) -> str:
        best = self.best
        if best is None and self.cutoff != NOBODY:
            least = min(self.line.likelihoods[: self.cutoff + 1])
            return (
                f"The least likelihood of being poor among them is {percent(least, 1)}. "
                "To see how many households that reaches and misses, use a file of your own."
            )
        if best is None or best.poor_among_targeted is None or best.undercoverage is None:
            return ""
        return (
            f"That takes in {best.targeted:.0%} of households, "
            f"of whom {best.poor_among_targeted:.0%} are poor, "
            f"and misses {best.undercoverage:.0%} of the poor."
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "line": self.line.name,
            "goal": self.goal,
            "cutoff": self.cutoff,
            "best": self.best.as_json(self.benefits) if self.best else None,
            "households": self.table.households if self.table else None,
            "cutoffs": [row.as_json(self.benefits) for row in self.table.rows] if self.table else [],
        }


def advise(
    line: Line,
    counts: Sequence[float] | None = None,
    *,
    benefits: Sequence[float] | None = None,
    budget: float | None = None,
    poor_share: float | None = None,
    population: float | None = None,
) -> Advice:
    """`counts` holds a programme's own households at each score. Without it, the card's survey stands in."""
    goal = "the most households classed rightly"
    if benefits:
        goal = "the greatest net benefit"
    elif budget is not None:
        goal = f"a list of at most {budget:,.0f} households"
    elif poor_share is not None:
        goal = f"a list that is at least {100 * poor_share:g}% poor"
    if counts is not None:
        table = CutoffTable.of_counts(counts, line.likelihoods, population)
    elif line.poor_scores is None and budget is None:
        return Advice(line, choose_by_likelihood(line, benefits, poor_share), goal, None, benefits)
    else:
        table = CutoffTable.of_survey(line, population)
    return Advice(line, table.choose(benefits, budget, poor_share).cutoff, goal, table, benefits)


def count_scores(
    card: Card, line: Line, frame: pd.DataFrame, weight: str | None = None
) -> tuple[list[float], int]:
    """The table's households at each score, and how many of its rows are unscored."""
    import numpy as np

    from core.tables import find_column, numbers
    from core.tables.lookup import cell_error
    from scorecard.methods.table_scoring import score_table

    table = score_table(card, frame)
    if not table.scored.any():
        example = f" For example: {table.problems[0]}" if len(frame) else ""
        raise InputError(f"No row of {frame.attrs.get('name') or 'the table'} can be scored.{example}")
    weights = numbers(frame, weight) if weight else np.ones(len(frame))
    faulty = table.scored & ~((weights >= 0) & (weights < 1e15))
    if weight and faulty.any():
        raise cell_error(frame, find_column(frame, weight), faulty, "is not a weight of zero or more.")
    counts = np.bincount(table.scores[line.name][table.scored], weights[table.scored], minlength=SCORES)
    return counts.tolist(), int((~table.scored).sum())
