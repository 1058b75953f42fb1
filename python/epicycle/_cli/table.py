"""Results on the terminal."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from epicycle._tables import printable

if TYPE_CHECKING:
    import pyarrow as pa

_FORMATS = {
    "id": "",
    "method": "",
    "rank": "d",
    "period": "#.8g",
    "period_error": ".1e",
    "period_derivative": ".3g",
    "relation": "",
    "confidence": ".2f",
    "significant": "",
    "score": "#.5g",
    "false_alarm": ".1e",
    "significance": ".1f",
    "amplitude": "#.3g",
    "depth": "#.3g",
    "duration": "#.3g",
    "transit_time": ".4f",
    "points": "d",
    "status": "",
    "file": "",
}


def print_table(table: pa.Table) -> None:
    # Columns that say nothing here are left out.
    further = table.column_names[table.column_names.index("time_system") + 1 :]
    formats = {name: spec for name, spec in _FORMATS.items() if name in table.column_names}
    formats |= {name: ".4g" if name.startswith("fourier_") else "" for name in further}
    for name in ("period_error", "false_alarm", "amplitude"):
        if np.isnan(table[name].to_numpy()).all():
            del formats[name]
    if not np.nan_to_num(table["period_derivative"].to_numpy()).any():
        del formats["period_derivative"]
    if set(table["method"].to_pylist()) == {"auto"}:  # It only restates the score.
        del formats["significance"]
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
    if value is None or isinstance(value, bool):
        return {None: "-", True: "yes", False: "no"}[value]
    if not spec:
        return printable(str(value))
    return "-" if math.isnan(value) else format(value, spec)
