"""From a file to curves."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from epicycle._curves import Curves
from epicycle._reading.cells import Locate, has_decimal_commas, to_labels, to_numbers
from epicycle._reading.columns import Columns, choose
from epicycle._reading.errors import ReadError
from epicycle._reading.text import read_text

_PARQUET_MAGIC = b"PAR1"


class Reading(NamedTuple):
    curves: Curves
    columns: Columns
    """The ones that were taken."""


def read_file(path: Path, asked: Columns, bands: str | Sequence[str] | None) -> Reading:
    try:
        table, columns, locate = _load(path, asked)
        reading = _to_curves(table, columns, locate, path.stem)
        if bands:
            by_text = {str(name): name for name in reading.curves.band_names}
            wanted = [bands] if isinstance(bands, str) else bands
            curves = reading.curves.in_bands(*(by_text.get(str(b), b) for b in wanted))
            reading = reading._replace(curves=curves)
    except FileNotFoundError:
        raise
    except (ValueError, OSError, pa.ArrowException) as error:
        raise ReadError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    return reading


def _load(path: Path, asked: Columns) -> tuple[pa.Table, Columns, Locate]:
    if not _is_parquet(path):
        text = read_text(path)
        columns = choose(text.table.column_names, asked, header=text.header)
        return text.table, columns, lambda row: f"line {text.lines[row]}"

    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        columns = choose(file.schema_arrow.names, asked, header=True)
        table = file.read(columns=sorted({name for name in columns if name is not None}))
    return table, columns, lambda row: f"row {row + 1}"


def _is_parquet(path: Path) -> bool:
    if path.is_fifo():  # Looking would use up its first bytes.
        return False
    with path.open("rb") as file:
        return file.read(len(_PARQUET_MAGIC)) == _PARQUET_MAGIC


def _to_curves(table: pa.Table, columns: Columns, locate: Locate, file_name: str) -> Reading:
    if table.num_rows == 0:
        raise ReadError("it has no rows")
    measured = [name for name in (columns.time, columns.value, columns.error) if name is not None]
    commas = has_decimal_commas(table.select(measured))
    flat = [to_numbers(table, name, locate, decimal_commas=commas) for name in measured]
    if columns.error is not None and not (flat[2] > 0).any():  # The column is only a placeholder.
        columns, flat = columns._replace(error=None), flat[:2]

    order: slice | np.ndarray = slice(None)
    offsets, ids = np.array([0, table.num_rows]), np.array([file_name])
    if columns.id is not None:
        curve, names = to_labels(table, columns.id, locate)
        if len(names) == table.num_rows > 1:  # It numbers the rows.
            columns = columns._replace(id=None)
        else:
            offsets, ids = np.concatenate([[0], np.cumsum(np.bincount(curve))]), names
            if (curve[1:] < curve[:-1]).any():
                order = np.argsort(curve, kind="stable")

    time, value, *error = (column[order] for column in flat)
    curves = Curves.from_offsets(offsets, time, value, error[0] if error else None, ids=ids)
    if columns.band is not None:
        band, names = to_labels(table, columns.band, locate)
        alphabetical, place = np.unique(names, return_inverse=True)
        curves.band = place.astype(np.int32)[band[order]]
        curves.band_names = tuple(alphabetical.tolist())
    return Reading(curves, columns)
