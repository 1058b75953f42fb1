"""`epicycle search`."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from typer import Argument, Option

import epicycle as ep
from epicycle import _core
from epicycle._cli import output
from epicycle._methods import KINDS, method_of
from epicycle._progress import Report, progress_bar
from epicycle._reading import Columns
from epicycle._scope import PRESETS, preset_of

if TYPE_CHECKING:
    import pyarrow as pa


def _option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, show_default=False)


def _column(role: str) -> Any:
    return _option("COLUMN", f"The {role} column's name or number.", f"--{role}")


def search(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="CSV, text or Parquet tables.")],
    method: Annotated[
        list[str] | None,
        _option(
            "NAME",
            f"{', '.join(KINDS)}; with parameters as in aov:bins=20."
            " Repeat for several. Default: ls.",
        ),
    ] = None,
    min_period: Annotated[
        float | None, _option("DAYS", "Default: half an hour, or as the cadence allows.")
    ] = None,
    max_period: Annotated[float | None, _option("DAYS", "Default: the baseline.")] = None,
    oversampling: Annotated[
        float | None, _option("N", "Trials per peak width. Default: 5.")
    ] = None,
    peaks: Annotated[
        int | None, _option("K", "Peaks for each curve, up to 100. Default: 5.")
    ] = None,
    mask: Annotated[
        list[str] | None, _option("LOW:HIGH", "Frequencies to leave out, per day. Repeatable.")
    ] = None,
    pdot: Annotated[
        list[float] | None, _option("DP/DT", "A period derivative to try. Repeatable.")
    ] = None,
    thin: Annotated[
        float | None, _option("DAYS", "Keep only points at least this far apart.")
    ] = None,
    significance: Annotated[str | None, _option("KIND", "mean (the default) or median.")] = None,
    preset: Annotated[
        str | None, _option("NAME", f"{' or '.join(PRESETS)}, in place of all the above.")
    ] = None,
    fourier: Annotated[
        int | None, _option("N", "Add a fit of up to N harmonics at each first peak.")
    ] = None,
    device: Annotated[str, _option("D", "auto (the default), cpu, cuda or cuda:N.")] = "auto",
    threads: Annotated[int | None, _option("N", "Default: every core.")] = None,
    out: Annotated[
        str | None,
        _option("OUT", "A .csv or .parquet file, or - for standard output.", "-o", "--output"),
    ] = None,
    bands: Annotated[
        str | None, _option("NAMES", "Keep only these bands, parted by commas.")
    ] = None,
    time: Annotated[str | None, _column("time")] = None,
    value: Annotated[str | None, _column("value")] = None,
    error: Annotated[str | None, _column("error")] = None,
    band: Annotated[str | None, _column("band")] = None,
    id_column: Annotated[str | None, _column("id")] = None,
) -> None:
    """Find the best periods of every light curve in the files."""
    limits = _given(min_period=min_period, max_period=max_period, oversampling=oversampling)
    settings = _given(
        # A comma starts another method, unless a parameter follows it.
        method=method
        and [method_of(m) for listed in method for m in re.split(r",(?!\s*\w+=)", listed)],
        grid=ep.AutoGrid(**limits) if limits else None,
        peaks=peaks,
        masks=mask and [_frequency_band(text) for text in mask],
        period_derivatives=pdot,
        thin=thin,
        significance=significance,
        preset=preset and preset_of(preset),
    )
    work = _Work(settings, {"device": _core.resolve_device(device), "threads": threads}, fourier)

    # Whatever can be wrong with the arguments is found before the work, not after it.
    destination = output.destination(out, files)
    work.on(ep.Curves([], []), lambda _: None)
    for file in files:
        file.stat()

    tables, failures = _search_files(
        files, Columns(time, value, error, band, id_column), bands, work
    )
    if tables:
        destination(
            tables, json.dumps(settings | _given(bands=bands, fourier=fourier), default=repr)
        )
    if failures:
        sys.exit(1)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _frequency_band(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise ValueError(f"--mask takes two frequencies, as in 0.95:1.05, not {text!r}") from None
    return low, high


@dataclass
class _Work:
    settings: dict[str, Any]
    execution: dict[str, Any]
    fourier: int | None

    def on(self, curves: ep.Curves, report: Report) -> tuple[list[ep.Peaks], list[pa.Table]]:
        found = ep.search(curves, **self.settings, **self.execution, progress=report)
        results = found if isinstance(found, list) else [found]
        tables = [result.to_arrow() for result in results]
        if self.fourier is not None:
            thin = (
                self.settings["preset"].thin
                if "preset" in self.settings
                else self.settings.get("thin", 0.0)
            )
            fits = (
                ep.fourier_fit(curves, result, self.fourier, thin=thin, **self.execution)
                for result in results
            )
            tables = [output.with_fit(table, fit) for table, fit in zip(tables, fits, strict=True)]
        # Two settings of one method are told apart by their parameters.
        if len({result.method.name for result in results}) < len(results):
            tables = [
                output.with_label(table, "method", str(result.method))
                for table, result in zip(tables, results, strict=True)
            ]
        return results, tables


def _search_files(
    files: Sequence[Path], asked: Columns, bands: str | None, work: _Work
) -> tuple[list[pa.Table], int]:
    """The results, and how many files gave none. One bad file does not cost the others' results."""
    from epicycle._reading.files import read_file

    tables = []
    failures = 0
    with progress_bar("Searching") as report:

        def report_file(number: int, done: float) -> None:
            report((number + done) / len(files))

        for number, file in enumerate(files):
            try:
                curves, columns = read_file(file, asked, bands.split(",") if bands else None)
                results, found = work.on(curves, partial(report_file, number))
            except ValueError as problem:
                where = "" if isinstance(problem, ep.ReadError) else f"{file}: "
                print(output.printable(f"epicycle: {where}{problem}"), file=sys.stderr)
                failures += 1
                continue
            print(output.printable(_summary(file, columns, results[0])), file=sys.stderr)
            tables += [
                output.with_label(table, "file", output.printable(str(file))) for table in found
            ]
            report_file(number, 1)
    return tables, failures


def _summary(file: Path, columns: Columns, found: ep.Peaks) -> str:
    taken = ", ".join(f"{role}={name}" for role, name in columns._asdict().items() if name)
    parts = [f"{len(found):,} curve{'s' * (len(found) != 1)}", f"{found.points.sum():,} points"]
    if found.dropped.any():
        parts.append(f"{found.dropped.sum():,} dropped")
    reasons, counts = np.unique(found.status[found.status != "ok"], return_counts=True)
    parts += [
        f"{count:,} without peaks ({why})" for why, count in zip(reasons, counts, strict=True)
    ]
    return f"{file}: {', '.join(parts)}; columns {taken}"
