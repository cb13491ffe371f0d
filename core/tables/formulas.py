"""Keeping text from becoming a formula when a spreadsheet opens a CSV file.

Such text is written behind an apostrophe, which the reader takes off again. Text that already starts
that way gets one more, so every cell reads back as it was.
"""

import re

import pyarrow as pa
import pyarrow.compute as pc

from core.tables.texts import all_bytes

FORMULA_MARKS = "=+@-"
RISKY = rf"^'*[\t\r\n ]*[{FORMULA_MARKS}]"
ESCAPED = f"^'({RISKY[1:]})"
HARMLESS = r"^(-|[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?)$"


def escape_cells(cells: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(cells, RISKY)
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, HARMLESS))
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unescape_cells(cells: pa.Array) -> pa.Array:
    if b"'" not in bytes(all_bytes(cells)):
        return cells
    return pc.replace_substring_regex(cells, ESCAPED, r"\1")


def unescape(text: str) -> str:
    return re.sub(ESCAPED, r"\1", text)
