"""Tables that are already in memory as sheets."""

from typing import Any

import pyarrow as pa

from epicycle._reading.sheet import Sheet


def sheet_of(table: Any) -> Sheet:
    if hasattr(table, "colnames"):
        from epicycle._reading import astropy_tables

        return astropy_tables.sheet_of(table)
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        return Sheet(_from_pandas(table))
    if isinstance(table, dict) or hasattr(table, "__arrow_c_stream__"):
        return Sheet(pa.table(table))
    raise TypeError(
        "Curves needs times and values, or a table from pandas, Arrow or Astropy,"
        f" not a {type(table).__name__}"
    )


def _from_pandas(frame: Any) -> pa.Table:
    """A named index, or one of dates, counts as a column."""
    columns = [(str(name), column) for name, column in frame.items()]
    for level, name in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        name = "time" if name is None and index.dtype.kind == "M" else name
        if name is not None and name not in frame.columns:
            columns.append((str(name), index))
    return pa.table([_arrow(column) for _, column in columns], names=[name for name, _ in columns])


def _arrow(column: Any) -> Any:
    try:
        return pa.array(column)
    except (pa.ArrowException, OverflowError):  # Objects of mixed kinds.
        return pa.array(column.astype(str))
