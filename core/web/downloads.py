"""Replies that a browser saves as a file."""

from django.utils.http import content_disposition_header

CSV = "text/csv; charset=utf-8"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def saved_as(name: str) -> dict[str, str]:
    """The headers of a download, with its name quoted or encoded as need be."""
    return {"Content-Disposition": content_disposition_header(True, name) or "attachment"}
