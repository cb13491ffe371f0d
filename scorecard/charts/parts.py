"""Pieces of Vega-Lite that the card's charts share."""

from collections.abc import Sequence

from core.charts.encodings import Spec, amount, data
from core.charts.theme import GREY, ORANGE, SKY, TEAL


def score(field: str = "score", title: str = "Score") -> Spec:
    return amount(field, title, scale={"domain": [0, 100]}, axis={"tickCount": 5, "grid": False})


def series(names: Sequence[str], stacked: bool = False) -> Spec:
    """Colour and dashes both tell series apart, so that they survive a black-and-white print."""
    legend = {"direction": "vertical" if stacked else "horizontal"}
    named: Spec = {"field": "series", "type": "nominal", "title": None, "legend": legend}
    return {
        "color": named | {"scale": {"domain": names, "range": [TEAL, ORANGE, SKY]}},
        "strokeDash": named | {"scale": {"domain": names, "range": [[1, 0], [6, 3], [2, 2]]}},
    }


def diagonal() -> Spec:
    return {
        "data": data(["at"], [[0], [1]]),
        "mark": {"type": "line", "color": GREY, "strokeWidth": 1},
        "encoding": {
            "x": {"field": "at", "type": "quantitative"},
            "y": {"field": "at", "type": "quantitative"},
        },
    }
