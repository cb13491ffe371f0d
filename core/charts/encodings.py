"""Pieces of Vega-Lite that every app's charts are made from."""

from collections.abc import Iterable, Sequence
from typing import Any

from core.charts.theme import GREY

Spec = dict[str, Any]


def data(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Spec:
    return {"values": [dict(zip(names, row, strict=True)) for row in rows]}


def amount(field: str, title: str | None = None, **settings: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **settings}


def share(field: str, title: str | None = None, whole: bool = False, **settings: Any) -> Spec:
    """An axis of percentages; with `whole`, from 0 to 100%."""
    scale = {"scale": {"domain": [0, 1]}} if whole else {}
    return amount(field, title, axis={"format": "~%", "tickCount": 5}, **scale, **settings)


def marker(channel: str, at: float, **style: Any) -> Spec:
    """A layer that rules one line across the chart."""
    return {
        "data": {"values": [{}]},
        "mark": {"type": "rule", "color": GREY, **style},
        "encoding": {channel: {"datum": at}},
    }
