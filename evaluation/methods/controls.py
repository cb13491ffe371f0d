"""Which of a column's groups is the control, and so which rows are treated."""

import re

import numpy as np

from core import tables
from core.errors import InputError
from core.text import quoted, unaccented
from core.wording import listed
from evaluation.methods.rows import Rows, find_group

PLAINLY_CONTROL = re.compile(
    r"(pure |grupo (de )?|groupe (de )?)?(controle?s?|ctrl|comparison|comparacion|temoins?|placebo|untreated)"
    r"( group| arm)?|none|no|false|0(\.0+)?|no (treatment|programme|program|intervention)"
)
LIKELY_CONTROL = re.compile(
    r"control|ctrl|comparison|placebo|temoin|^no |^(c|con|cont|ctl)$|regular|usual|status quo"
)


def _words(name: str) -> str:
    return re.sub("[_-]", " ", unaccented(name)) if name[:1].isalpha() else name


def plain_control(names: list[str]) -> str | None:
    """The one group whose name can mean nothing else."""
    found = [name for name in names if PLAINLY_CONTROL.fullmatch(_words(name))]
    return found[0] if len(found) == 1 else None


def likely_control(names: list[str]) -> str:
    lettered = {"a", "b", "c"} <= set(map(_words, names))
    likely = [name for name in names if LIKELY_CONTROL.search(_words(name))]
    return min([name for name in likely if len(name) > 1 or not lettered] or names, key=tables.fold)


def treated_rows(rows: Rows, column: str, control: str | None) -> np.ndarray:
    """From yes and no, or from two groups of which one is the control."""
    if control is None and rows.holds_flags(column):
        return rows.flags(column) == 1
    codes, every_name = rows.categories(column)
    names = rows.present(codes, every_name)[1]
    held = f"The column {column} holds {listed([quoted(name) for name in names])}"
    if len(names) != 2:
        if control is None and {0, 1} <= set(tables.parse_flags(rows.frame, column)[0]):
            rows.flags(column)  # names the row that strays from yes and no
        raise InputError(
            f"{held}, where one treated group and one control are needed. Correct the cells, or keep two "
            f"groups (--where {column}=A,B)."
        )
    control = plain_control(names) if control is None else find_group(names, control, "group", "control")
    if control is None:
        raise InputError(f"{held}. Say which of them is the control (--control NAME).", "control")
    return codes != every_name.index(control)
