"""Charts for pages and reports."""

from core.charts.chart import Chart

__all__ = ["Chart"]
