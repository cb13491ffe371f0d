"""Searching cells' texts, which Arrow holds."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.tables.missing import MISSING_MARKS
from core.text import fold

# What pandas holds. Any other kind of text would be converted on its way into a frame and out again.
TEXT = pa.large_string()


def all_bytes(texts: pa.Array) -> pa.Buffer | bytes:
    """The texts run together, which are much quicker to search than each by itself. A slice has more."""
    return texts.buffers()[2] or b""


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not any(map(str.isdigit, cell)) and fold(cell) not in MISSING_MARKS
