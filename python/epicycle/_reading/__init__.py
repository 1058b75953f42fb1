"""Light curves from files. pyarrow is imported only when one is read."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from epicycle._reading.columns import Columns
from epicycle._reading.errors import ReadError

if TYPE_CHECKING:
    from epicycle._curves import Curves

__all__ = ["Columns", "ReadError", "read"]


def read(
    path: str | os.PathLike[str],
    *,
    time: str | None = None,
    value: str | None = None,
    error: str | None = None,
    band: str | None = None,
    id: str | None = None,  # noqa: A002
    bands: str | Sequence[str] | None = None,
) -> Curves:
    """Read a table with a row for each point: CSV, columns of text, or Parquet.

    Columns are found by their usual names, or as time, value and error in a file without a header.
    To choose one, give its name or its number from 1; "none" ignores an optional one. Rows with the
    same id are one curve, and a file without ids is one curve, named after the file.

    Args:
        path: The file.
        time, value, error, band, id: The column to take for each.
        bands: Keep only these bands.

    Raises:
        ReadError: The file cannot be read, or is ambiguous. The message names the cause.
    """
    from epicycle._reading.files import read_file

    return read_file(Path(path), Columns(time, value, error, band, id), bands).curves
