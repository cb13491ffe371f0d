"""Tables as downloads that are made while the caller waits."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse

from core import limits
from core.errors import InputError
from core.web.downloads import CSV, XLSX, saved_as

if TYPE_CHECKING:
    import pandas as pd

TYPES = {"csv": CSV, "xlsx": XLSX, "dta": "application/x-stata-dta"}


def file_reply(stem: str, file_type: str, content: bytes) -> HttpResponse:
    return HttpResponse(content, content_type=TYPES[file_type], headers=saved_as(f"{stem}.{file_type}"))


def table_reply(
    stem: str, file_type: str, rows: int, blocks: Callable[[], Iterable["pd.DataFrame"]]
) -> HttpResponseBase:
    """`blocks` is called only if the download goes ahead, since it writes to the audit log."""
    from core.tables import csv_chunks, table_bytes

    name = f"{stem}.{file_type}"
    if file_type == "csv":
        return StreamingHttpResponse(csv_chunks(blocks()), content_type=CSV, headers=saved_as(name))
    if rows > limits.TYPED_DOWNLOAD_ROWS:
        raise InputError(
            f"Excel and Stata downloads hold up to {limits.TYPED_DOWNLOAD_ROWS:,} rows, "
            f"and this one has {rows:,}. Choose CSV, or narrow it down."
        )
    return file_reply(stem, file_type, table_bytes(blocks(), name))
