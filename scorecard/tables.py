"""Tables of likelihoods and cut-offs as people read them, on the page and in the shell."""

from itertools import pairwise
from typing import Any

from scorecard.methods.advice import Advice
from scorecard.methods.bands import band_name, score_bands
from scorecard.methods.card import Line

# Each column's field, its heading on the page, and its heading in the shell.
_COLUMNS = [
    ("targeted", "Targeted", "Targeted"),
    ("poor_targeted", "A: poor, targeted", "A"),
    ("poor_missed", "B: poor, missed", "B"),
    ("non_poor_targeted", "C: non-poor, targeted", "C"),
    ("non_poor_excluded", "D: non-poor, left out", "D"),
    ("total_accuracy", "Total accuracy", "A+D"),
    ("poverty_accuracy", "Poverty accuracy", "A/(A+B)"),
    ("non_poverty_accuracy", "Non-poverty accuracy", "D/(C+D)"),
    ("undercoverage", "Under\u00adcoverage", "B/(A+B)"),
    ("leakage", "Leakage", "C/(A+C)"),
    ("poor_among_targeted", "Poor among targeted", "A/(A+C)"),
    ("non_poor_among_rest", "Non-poor among the rest", "D/(B+D)"),
]
LEGEND = (
    "In percent of all households. A: poor and targeted. B: poor and missed. "
    "C: non-poor and targeted. D: non-poor and left out."
)


def cutoff_header(advice: Advice, short: bool = False) -> list[str]:
    names = [brief if short else full for _, full, brief in _COLUMNS]
    return ["Cut-off", *names, "BPAC", *(["Net benefit"] if advice.benefits else [])]


def cutoff_rows(advice: Advice) -> list[list[str]]:
    """Cut-offs that add no household to the one before are left out."""
    rows = []
    for before, row in pairwise([advice.table.nobody, *advice.table.rows] if advice.table else []):
        if row.targeted > before.targeted or row.cutoff == advice.cutoff:
            shares = (getattr(row, field) for field, _, _ in _COLUMNS)
            cells = [str(row.cutoff), *("–" if share is None else f"{100 * share:.1f}" for share in shares)]
            cells.append("–" if row.bpac is None else f"{row.bpac:.1f}")
            rows.append([*cells, f"{row.net_benefit(advice.benefits):,.3f}"] if advice.benefits else cells)
    return rows


def likelihood_rows(line: Line) -> list[dict[str, Any]]:
    """A row for each run of scores with one likelihood, with its 90% interval if the card has one."""
    band = line.band(0.9)
    rows = []
    for scores in score_bands([line]):
        first = scores[0]
        interval = (band.low[first], band.high[first]) if band else None
        borrowed = set(scores) <= set(line.borrowed)
        rows.append(
            {
                "scores": band_name(scores),
                "likelihood": line.likelihoods[first],
                "interval": interval,
                "borrowed": borrowed,
            }
        )
    return rows
