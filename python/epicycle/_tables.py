"""Small jobs on Arrow tables and users' text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


def printable(text: str) -> str:
    """With control characters escaped, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """End to end. A column whose type differs among them becomes text, which loses nothing."""
    import pyarrow as pa

    first = tables[0].schema
    alike = [all(t.schema.field(field.name).type == field.type for t in tables) for field in first]
    schema = pa.schema(
        f if same else f.with_type(pa.string()) for f, same in zip(first, alike, strict=True)
    )
    return pa.concat_tables(table.cast(schema) for table in tables)


def beside(table: pa.Table, inputs: pa.Table) -> pa.Table:
    """With the user's columns after our own, under another name where they clash."""
    for name, column in zip(inputs.column_names, inputs.columns, strict=True):
        while name in table.column_names:
            name = f"input_{name}"
        table = table.append_column(name, column)
    return table
