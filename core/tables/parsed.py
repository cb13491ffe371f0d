"""Keeping a Stata or SPSS table as it was read, with its labels and codes, in Parquet.

The libraries that write those two formats refuse or shorten names and labels that real files hold.
"""

import io

import pandas as pd

from core.errors import InputError
from core.tables.builder import Notes
from core.tables.header import Wanted


def parsed_bytes(frame: pd.DataFrame) -> bytes:
    return frame.to_parquet(compression="zstd")


def read_parsed(content: bytes, wanted: Wanted) -> pd.DataFrame:
    """Only for what `parsed_bytes` wrote: no limit guards it."""
    frame = pd.read_parquet(io.BytesIO(content))
    if not len(frame):
        raise InputError(f"{frame.attrs['name']} has no rows left.")
    by_column = {key: Notes(value) for key, value in frame.attrs.items() if isinstance(value, dict)}
    frame.attrs |= by_column | {"notes": tuple(frame.attrs["notes"])}
    return frame.iloc[:, wanted.places(list(frame.columns))]
