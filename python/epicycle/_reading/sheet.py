"""A table of any origin, as Arrow columns that can be read a block at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from epicycle._reading.times import TimeSystem

LINE = "\0line"
"""A text table's extra column: each row's line in the file."""


@dataclass
class Notes:
    """What a file says outside its cells."""

    header: bool = True
    first_row: str = ""
    star: str | None = None
    position: tuple[float, float] | None = None
    units: dict[str, Any] = field(default_factory=dict)
    systems: dict[str, TimeSystem] = field(default_factory=dict)


class Sheet:
    """A table in memory. Those that stay on disk override `read`, and pickle small."""

    blocks = 1
    on_disk = False

    def __init__(self, table: pa.Table, notes: Notes | None = None) -> None:
        self._table = flattened(table)
        self.schema = self._table.schema
        self.notes = notes or Notes()

    def read(self, block: int, names: Sequence[str]) -> Iterator[pa.Table]:
        """A block's rows in order, in one piece or several, with at least these columns."""
        yield self._table.select([*names, *([LINE] if LINE in self.schema.names else [])])

    def points_per_row(self, name: str) -> float:
        return 1.0


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, (pa.ListType, pa.LargeListType, pa.FixedSizeListType))


def flattened(table: pa.Table) -> pa.Table:
    """A struct of lists, or a list of structs, becomes a column `nest.name` for each field."""
    names, columns = [], []
    table = table.flatten()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if is_list(column.type) and pa.types.is_struct(column.type.value_type):
            lists = column.cast(pa.large_list(column.type.value_type)).combine_chunks()
            for inner, values in zip(lists.type.value_type, lists.values.flatten(), strict=True):
                names.append(f"{name}.{inner.name}")
                columns.append(pa.LargeListArray.from_arrays(lists.offsets, values))
        else:
            names.append(name)
            columns.append(column)
    return pa.table(columns, names=distinct(names))


def distinct(names: Sequence[str]) -> list[str]:
    return [
        f"{name} (column {number})" if names.count(name) > 1 or not name else name
        for number, name in enumerate(names, 1)
    ]
