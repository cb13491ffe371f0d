"""The terms on which arms are compared: the control, the least gain that matters, and costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from core.errors import InputError
from core.limits import LARGEST_NUMBER
from core.wording import listed
from evaluation.methods.bayes.priors import is_scale
from evaluation.methods.controls import likely_control, plain_control
from evaluation.methods.rows import find_group


@dataclass(frozen=True)
class Terms:
    control: str
    costs: dict[str, float]  # of every arm, or of none
    value: float
    margin: float
    notes: list[str]

    @classmethod
    def of(
        cls, names: list[str], control: str | None, costs: Mapping[str, float], value: float, margin: float
    ) -> Self:
        if not is_scale(value):
            raise InputError("The value of one unit of the outcome must be a positive number.", "value")
        if not 0 <= margin < LARGEST_NUMBER:
            raise InputError("The margin is a size of benefit, so it is zero or more.", "margin")
        notes: list[str] = []
        control = _control(names, control, notes)
        return cls(control, _costs(names, costs, control, notes), value, margin, notes)


def _control(names: list[str], control: str | None, notes: list[str]) -> str:
    if control is not None:
        return find_group(names, control, "arm", "control")
    if plain := plain_control(names):
        return plain
    likely = likely_control(names)
    notes.append(f"No control arm was named, so effects are measured against {likely}.")
    return likely


def _costs(names: list[str], costs: Mapping[str, float], control: str, notes: list[str]) -> dict[str, float]:
    if not costs:
        return {}
    given = {control: 0.0} | {
        find_group(names, name, "arm", "cost"): float(cost) for name, cost in costs.items()
    }
    if not all(abs(cost) < LARGEST_NUMBER for cost in given.values()):
        raise InputError("Each cost must be a number.", "cost")
    if free := [name for name in names if name not in given]:
        notes.append(f"No cost was given for {listed(free)}, so none is counted.")
    return {name: given.get(name, 0.0) for name in names}
