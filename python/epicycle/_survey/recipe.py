"""What is done to every curve of a run, and the record of it that results carry."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from epicycle._convert import integer, per_day
from epicycle._curves import Curves
from epicycle._fourier import FourierFit, fourier_fit
from epicycle._grids import AutoGrid, Grid, GridLike
from epicycle._methods import Method, methods_of
from epicycle._options import Options
from epicycle._peaks import EXTRAS, Peaks
from epicycle._plan import PEAKS
from epicycle._progress import Report
from epicycle._reading.options import ReadOptions, checked
from epicycle._scope import Scope, preset_of
from epicycle._search import search


@dataclass(frozen=True)
class Recipe:
    methods: tuple[Method, ...]
    grid: GridLike
    peaks: int
    preset: Scope | None
    fourier: int | None
    options: dict[str, Any]
    """Those of `Options` that can change a result."""
    reading: ReadOptions

    @classmethod
    def of(
        cls,
        method: str | Method | Sequence[str | Method] = "auto",
        grid: GridLike = None,
        peaks: int = PEAKS,
        preset: str | Scope | None = None,
        fourier: int | None = None,
        **options: Any,
    ) -> Recipe:
        """From the arguments of `search` and `read`. Raises now for whatever is wrong with them."""
        given = {name: value for name, value in options.items() if value is not None}
        reading = {name: given.pop(name) for name in ReadOptions.__annotations__ if name in given}
        recipe = cls(
            tuple(methods_of(method)),
            grid,
            integer(peaks, "peaks"),
            None if preset is None else preset_of(preset),
            fourier,
            given,
            checked(reading),  # type: ignore[arg-type]
        )
        recipe.results(Curves([], []), {"device": "cpu"})
        return recipe

    @classmethod
    def recorded_in(cls, record: dict[str, Any]) -> Recipe:
        """A list of frequencies is recorded only by its digest, and comes back as no grid."""
        grid = record["grid"]
        kind = Grid if "step" in grid else AutoGrid if "oversampling" in grid else None
        return cls(
            tuple(methods_of(record["methods"])),
            kind(**grid) if kind else None,
            record["peaks"],
            Scope(**record["preset"]) if record["preset"] else None,
            record["fourier"],
            {name: record[name] for name in Options.__annotations__ if name in record},
            {name: record[name] for name in ReadOptions.__annotations__ if name in record},  # type: ignore[arg-type]
        )

    def record(self) -> dict[str, Any]:
        """As JSON holds it."""
        grid = AutoGrid() if self.grid is None else self.grid
        if hasattr(grid, "step"):
            grid = Grid(grid.start, grid.step, grid.size)  # type: ignore[union-attr]
        settings = {
            "methods": [str(method) for method in self.methods],
            "grid": asdict(grid) if isinstance(grid, (Grid, AutoGrid)) else _digest(grid),
            "peaks": self.peaks,
            "preset": self.preset and asdict(self.preset),
            "fourier": self.fourier,
        }
        text = json.dumps(settings | self.options | dict(self.reading), default=_plain)
        return dict(json.loads(text))

    def with_baseline(self, baseline: float) -> Recipe:
        assert self.preset is not None
        return replace(self, preset=replace(self.preset, baseline=baseline or None))

    def search(
        self, curves: Curves, execution: Options, report: Report | None = None
    ) -> list[Peaks]:
        arguments = self.options | execution | {"progress": report or False}
        return search(curves, self.methods, self.grid, self.peaks, preset=self.preset, **arguments)  # type: ignore[call-overload,no-any-return]

    def results(
        self, curves: Curves, execution: Options, report: Report | None = None
    ) -> tuple[list[Peaks], list[FourierFit]]:
        found = self.search(curves, execution, report)
        if self.fourier is None:
            return found, []
        thin = self.preset.thin if self.preset else self.options.get("thin", 0.0)
        options: Options = {**execution, "thin": thin}
        return found, [fourier_fit(curves, each, self.fourier, **options) for each in found]


def table_of(found: list[Peaks], fits: list[FourierFit]) -> tuple[pa.Table, Any]:
    """A row for each peak, in order of curve, method and rank; and each row's curve."""
    extras = [name for name in EXTRAS if any(getattr(each, name) is not None for each in found)]
    tables = [each._table(extras) for each in found]
    tables = [_with_fit(*pair) for pair in zip(tables, fits, strict=True)] if fits else tables
    curve = np.concatenate([each._rows()[0] for each in found])
    if len(found) == 1:
        return tables[0], curve
    # Two settings of one method are told apart by their parameters.
    if len({each.method.name for each in found}) < len(found):
        tables = [
            table.set_column(1, "method", pa.repeat(str(each.method), table.num_rows))
            for table, each in zip(tables, found, strict=True)
        ]
    order = np.argsort(curve, kind="stable")
    return pa.concat_tables(tables).take(order), curve[order]


def _with_fit(table: pa.Table, fit: FourierFit) -> pa.Table:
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


def _digest(frequencies: Any) -> dict[str, Any]:
    values = np.ascontiguousarray(per_day(frequencies, "grid"))
    return {"frequencies": values.size, "sha256": hashlib.sha256(values.tobytes()).hexdigest()}


def _plain(value: Any) -> Any:
    """Quantities, which only masks and `thin` may be, in the units that a search takes."""
    if hasattr(value, "to_value"):
        value = value.to_value("day" if value.unit.is_equivalent("day") else "1/day")
    return np.asarray(value).tolist()
