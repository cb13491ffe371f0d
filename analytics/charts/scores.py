"""How scores are spread, and how they and their answers moved."""

import textwrap
from typing import Any

from analytics.figures.answers import CardProfile, Movement
from core.charts import Chart, encodings
from core.charts.theme import INK, ORANGE, TEAL
from core.wording import percent, points

PALE = "#b9c6c4"


def distribution(card: CardProfile) -> Chart:
    values: list[dict[str, Any]] = []
    for band in card.bands:
        poor = band.share * (band.likelihood or 0)
        edges = {"low": band.low, "high": band.low + 5}
        values.append({**edges, "kind": "Expected to be poor", "bottom": 0, "top": poor})
        values.append({**edges, "kind": "Not poor", "bottom": poor, "top": band.share})
    axis = {"grid": False, "values": list(range(0, 101, 20))}
    spec = {
        "data": {"values": values},
        "height": 210,
        "mark": {"type": "rect", "stroke": "white"},
        "encoding": {
            "x": encodings.amount("low", "Score (low is poor)", axis=axis),
            "x2": {"field": "high"},
            "y": encodings.share("top"),
            "y2": {"field": "bottom"},
            "color": {"field": "kind", "scale": {"range": [TEAL, PALE]}},
        },
    }
    rows = [
        [f"{band.low}–{band.high}", f"{band.n:,}", percent(band.share, 1), percent(band.likelihood, 1)]
        for band in card.bands
    ]
    header = ["Score", "Households", "Share", "Likelihood of poverty"]
    return Chart("How scores are spread", spec, header, rows, f"The mean score is {card.mean_score:.0f}.")


def band_moves(moved: Movement) -> Chart:
    largest = max(map(max, moved.shares))
    values = [
        {
            "first": first,
            "later": later,
            "share": share,
            "text": percent(share),
            "dark": share > 0.78 * largest,
        }
        for first, row in zip(moved.bands, moved.shares, strict=True)
        for later, share in zip(moved.bands, row, strict=True)
        if share
    ]
    ink = {"condition": {"test": "datum.dark", "value": "white"}, "value": INK}
    shade = encodings.amount("share", scale={"range": ["#edf4f3", TEAL]}, legend=None)
    bands = {"type": "ordinal", "scale": {"domain": moved.bands}}
    spec = {
        "data": {"values": values},
        "encoding": {
            "x": {"field": "later", "title": "Later score", "axis": {"labelAngle": 0}, **bands},
            "y": {"field": "first", "title": "First score", **bands},
        },
        "layer": [
            {"mark": {"type": "rect", "stroke": "white", "strokeWidth": 2}, "encoding": {"color": shade}},
            {"mark": "text", "encoding": {"text": {"field": "text"}, "color": ink}},
        ],
    }
    rows = [
        [band, *(percent(share, 1) for share in row)]
        for band, row in zip(moved.bands, moved.shares, strict=True)
    ]
    caption = (
        f"{percent(moved.up)} moved to a higher, less poor band, and {percent(moved.down)} to a lower one."
    )
    return Chart("Movement between score bands", spec, ["From, to", *moved.bands], rows, caption)


def _two_lines(label: str) -> str:
    """A card's questions often differ only in their last words. A short one takes the lower line."""
    return "\n".join(["", *textwrap.wrap(label, 56, max_lines=2, placeholder=" …")][-2:])


def answer_moves(moved: Movement) -> Chart:
    values = [
        {"question": _two_lines(f"{rank}. {question.question}"), "points": question.points}
        for rank, question in enumerate(moved.questions, 1)
    ]
    y = {
        "field": "question",
        "type": "nominal",
        "sort": None,
        "title": None,
        "scale": {"paddingInner": 0.78},
        "axis": {
            "labelAlign": "left",
            "labelPadding": 0,
            "labelOffset": -27,
            "labelLimit": 360,
            "labelExpr": "split(datum.label, '\\n')",
        },
    }
    spec = {
        "data": {"values": values},
        "height": 48 * len(values),
        "padding": {"top": 28, "left": 4, "right": 4, "bottom": 4},
        "mark": "bar",
        "encoding": {
            "y": y,
            "x": encodings.amount("points", "Points gained, on average", axis={"tickCount": 4}),
            "color": {"condition": {"test": "datum.points < 0", "value": ORANGE}, "value": TEAL},
        },
    }
    rows = [
        [question.question, points(question.points / 100, True), percent(question.up), percent(question.down)]
        for question in moved.questions
    ]
    return Chart("Which answers moved", spec, ["Question", "Points", "Better off", "Worse off"], rows)
