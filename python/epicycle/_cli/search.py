"""`epicycle search`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
from typer import Argument, Option

import epicycle as ep
from epicycle import _core
from epicycle._cli import output
from epicycle._methods import BY_NAME, method_of
from epicycle._progress import progress_bar
from epicycle._reading import Columns

if TYPE_CHECKING:
    import pyarrow as pa


def _column(role: str) -> object:
    return Option(f"--{role}", metavar="COLUMN", help=f"The {role} column's name or number.")


def search(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="CSV, text or Parquet tables.")],
    method: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help=f"One of {', '.join(BY_NAME)}; repeat for several. [default: ls]"
        ),
    ] = None,
    min_period: Annotated[
        float | None,
        Option(metavar="DAYS", help="[default: half an hour, or as the cadence allows]"),
    ] = None,
    max_period: Annotated[
        float | None, Option(metavar="DAYS", help="[default: the baseline]")
    ] = None,
    oversampling: Annotated[float, Option(metavar="N", help="Trials per peak width.")] = 5.0,
    peaks: Annotated[int, Option(metavar="K", help="Peaks to report for each curve.")] = 5,
    device: Annotated[str, Option(metavar="D", help="auto, cpu, cuda or cuda:N.")] = "auto",
    threads: Annotated[int | None, Option(metavar="N", help="[default: every core]")] = None,
    out: Annotated[
        str | None,
        Option(
            "-o",
            "--output",
            metavar="OUT",
            help="A .csv or .parquet file, or - for CSV on standard output.",
        ),
    ] = None,
    bands: Annotated[
        str | None, Option(metavar="NAMES", help="Keep only these bands, separated by commas.")
    ] = None,
    time: Annotated[str | None, _column("time")] = None,
    value: Annotated[str | None, _column("value")] = None,
    error: Annotated[str | None, _column("error")] = None,
    band: Annotated[str | None, _column("band")] = None,
    id_column: Annotated[str | None, _column("id")] = None,
) -> None:
    """Find the best periods of every light curve in the files."""
    import pyarrow as pa

    from epicycle._reading.files import read_file

    # Whatever can be wrong with the arguments is found before the work, not after it.
    methods = [method_of(name) for names in method or ["ls"] for name in names.split(",")]
    grid = ep.AutoGrid(min_period, max_period, oversampling)
    device = _core.resolve_device(device)
    destination = output.destination(out, files)
    ep.search(ep.Curves([], []), methods, grid, peaks, device="cpu", threads=threads)
    for file in files:
        file.stat()

    asked = Columns(time, value, error, band, id_column)
    tables = []
    failures = 0
    with progress_bar("Searching") as report:
        for number, file in enumerate(files):
            try:
                curves, columns = read_file(file, asked, bands.split(",") if bands else None)
                results = ep.search(
                    curves,
                    methods,
                    grid,
                    peaks,
                    device=device,
                    threads=threads,
                    progress=lambda done, before=number: report((before + done) / len(files)),
                )
            except ValueError as problem:  # One bad file must not cost the others' results.
                where = "" if isinstance(problem, ep.ReadError) else f"{file}: "
                print(output.printable(f"epicycle: {where}{problem}"), file=sys.stderr)
                failures += 1
                continue
            print(output.printable(_summary(file, columns, results[0])), file=sys.stderr)
            tables += [_with_file(result.to_arrow(), file) for result in results]
            report((number + 1) / len(files))

    if tables:
        if len({table.schema for table in tables}) > 1:
            tables = [t.set_column(0, "id", t["id"].cast(pa.string())) for t in tables]
        settings = {"methods": [repr(m) for m in methods], "grid": repr(grid), "bands": bands}
        destination(pa.concat_tables(tables), json.dumps(settings))
    if failures:
        sys.exit(1)


def _with_file(table: pa.Table, file: Path) -> pa.Table:
    import pyarrow as pa

    return table.append_column("file", pa.repeat(output.printable(str(file)), table.num_rows))


def _summary(file: Path, columns: Columns, found: ep.Peaks) -> str:
    taken = ", ".join(f"{role}={name}" for role, name in columns._asdict().items() if name)
    parts = [f"{len(found):,} curve{'s' * (len(found) != 1)}", f"{found.points.sum():,} points"]
    if found.dropped.any():
        parts.append(f"{found.dropped.sum():,} dropped")
    reasons, counts = np.unique(found.status[found.status != "ok"], return_counts=True)
    parts += [f"{count:,} not searched ({why})" for why, count in zip(reasons, counts, strict=True)]
    return f"{file}: {', '.join(parts)}; columns {taken}"
