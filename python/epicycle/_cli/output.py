"""Results on the terminal, and in files."""

from __future__ import annotations

import math
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from epicycle import FourierFit, __version__

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT_VERSION = 1

Destination = Callable[[Sequence["pa.Table"], str], None]
"""Takes the results and the settings that produced them."""


def printable(text: str) -> str:
    """Users' text with control characters escaped, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def with_label(table: pa.Table, name: str, text: str) -> pa.Table:
    import pyarrow as pa

    column = pa.repeat(text, table.num_rows)
    if name in table.column_names:
        return table.set_column(table.column_names.index(name), name, column)
    return table.append_column(name, column)


def with_fit(table: pa.Table, fit: FourierFit) -> pa.Table:
    """Adds a curve's fit to the row of its first peak."""
    columns = {name: getattr(fit, name) for name in ("order", "power", "bic", "offset", "slope")}
    for k in range(fit.cosine.shape[1]):
        columns |= {f"amplitude_{k + 1}": fit.amplitude[:, k], f"phase_{k + 1}": fit.phase[:, k]}
    first = table["rank"].to_numpy() == 1
    for name, values in columns.items():
        column = np.full(table.num_rows, np.nan)
        column[first] = values
        table = table.append_column(f"fourier_{name}", [column])
    return table


def destination(out: str | None, inputs: Sequence[Path]) -> Destination:
    """Where `-o` points. Raises now if the results could not be written there."""
    write = _writer(out, inputs)
    return lambda tables, settings: write(_joined(tables), settings)


def _joined(tables: Sequence[pa.Table]) -> pa.Table:
    import pyarrow as pa

    if len({table.schema for table in tables}) > 1:  # Some files' ids are numbers, and some text.
        tables = [table.set_column(0, "id", table["id"].cast(pa.string())) for table in tables]
    return pa.concat_tables(tables)


def _writer(out: str | None, inputs: Sequence[Path]) -> Callable[[pa.Table, str], None]:
    if out is None:
        return _print_table
    if out == "-":
        return lambda table, settings: _write_csv(table, settings, sys.stdout.buffer)
    path = Path(out)
    writers = {".csv": _write_csv, ".parquet": _write_parquet}
    if path.suffix.lower() not in writers or path.is_dir():
        raise ValueError(f"-o takes a .csv or .parquet file, or - for standard output, not {out!r}")
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise ValueError(f"-o {out} would overwrite an input")
    target = path.resolve()
    if not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        raise ValueError(f"-o {out}: {target.parent} is not a folder that can be written to")
    return partial(_replace, target, writers[path.suffix.lower()])


def _replace(
    path: Path, write: Callable[[pa.Table, str, IO[bytes]], None], table: pa.Table, settings: str
) -> None:
    """An earlier file of that name survives unless the new one is complete."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".epicycle-") as folder:
        partial_file = Path(folder, path.name)
        with partial_file.open("wb") as file:
            write(table, settings, file)
        partial_file.replace(path)


def _write_parquet(table: pa.Table, settings: str, file: IO[bytes]) -> None:
    from pyarrow.parquet import write_table

    metadata = {
        "epicycle.format": str(FORMAT_VERSION),
        "epicycle.version": __version__,
        "epicycle.settings": settings,
    }
    write_table(table.replace_schema_metadata(metadata), file)


def _write_csv(table: pa.Table, _settings: str, file: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    for index, column in enumerate(table.columns):
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            # A spreadsheet would run these as formulas. A signed number is safe as it is.
            formula = pc.match_substring_regex(column, r"^([=@\t\r]|[-+].*[^\d.])")
            quoted = pc.utf8_replace_slice(column, 0, 0, "'")
            table = table.set_column(index, table.field(index), pc.if_else(formula, quoted, column))
    file.write((",".join(table.column_names) + "\n").encode())
    pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


_FORMATS = {
    "id": "",
    "method": "",
    "rank": "d",
    "period": "#.8g",
    "period_error": ".1e",
    "period_derivative": ".3g",
    "score": "#.5g",
    "false_alarm": ".1e",
    "significance": ".1f",
    "amplitude": "#.3g",
    "points": "d",
    "status": "",
    "file": "",
}


def _print_table(table: pa.Table, _settings: str) -> None:
    # Columns that say nothing here are left out.
    formats = _FORMATS | {name: ".4g" for name in table.column_names if name.startswith("fourier_")}
    for name in ("period_error", "false_alarm", "amplitude"):
        if np.isnan(table[name].to_numpy()).all():
            del formats[name]
    if not np.nan_to_num(table["period_derivative"].to_numpy()).any():
        del formats["period_derivative"]
    if len(table["file"].unique()) == 1:
        del formats["file"]

    columns = []
    for name, spec in formats.items():
        cells = [name, *(_cell(value, spec) for value in table[name].to_pylist())]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if spec else cell.ljust(width) for cell in cells])
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())


def _cell(value: Any, spec: str) -> str:
    if not spec:
        return printable(str(value))
    return "-" if math.isnan(value) else format(value, spec)
