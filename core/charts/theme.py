"""The colours and type of every chart."""

INK, MUTED, GRID = "#1c2b2d", "#55666a", "#e6e9e6"
# After Okabe and Ito's palette, which colour-blind readers can tell apart.
TEAL, ORANGE, SKY, PLUM, GOLD, GREY = "#0b6b66", "#d55e00", "#56b4e9", "#8e4b8b", "#e69f00", "#8a9698"

THEME = {
    "font": "Inter, Liberation Sans, Arial, sans-serif",
    "background": "transparent",
    "view": {"stroke": None},
    "mark": {"color": TEAL},
    "text": {"color": INK, "fontSize": 12},
    "range": {"category": [TEAL, ORANGE, SKY, PLUM, GOLD, GREY]},
    "axis": {
        "labelColor": MUTED,
        "labelFontSize": 12,
        "labelPadding": 6,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": 500,
        "titlePadding": 10,
        "gridColor": GRID,
        "domain": False,
        "ticks": False,
    },
    "legend": {"orient": "top", "title": None, "labelColor": INK, "labelFontSize": 12, "labelLimit": 260},
}
