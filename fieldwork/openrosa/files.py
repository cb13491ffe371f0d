"""The form as files: a workbook for other servers, and the XForm that we serve."""

import hashlib
from functools import lru_cache
from typing import NamedTuple

from fieldwork.definition import Definition
from fieldwork.openrosa.xlsform import Row, Sites, sheets_of


class Form(NamedTuple):
    version: str
    xml: bytes
    md5: str


def _columns(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def workbook(definition: Definition, sites: Sites) -> bytes:
    from core.tables.excel_writing import sheets_bytes

    grids = {}
    for name, rows in sheets_of(definition, sites).items():
        columns = _columns(rows)
        grids[name] = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    return sheets_bytes(grids)


@lru_cache(maxsize=512)
def xform(definition: Definition, sites: Sites) -> Form:
    from pyxform.xls2xform import convert

    sheets = sheets_of(definition, sites)
    version = sheets["settings"][0]["version"]
    headers = {f"{name}_header": [dict.fromkeys(_columns(rows))] for name, rows in sheets.items()}
    xml = convert({**sheets, **headers}, form_name="data").xform.encode()
    return Form(version, xml, hashlib.md5(xml, usedforsecurity=False).hexdigest())
