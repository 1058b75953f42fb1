"""A table's columns as numbers and labels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from epicycle._convert import Floats, days
from epicycle._reading.errors import ReadError

# A cell that says there is no measurement, or gives only a limit.
_MISSING = r"(?i)^(|-+|\.+|\?|\*+|n/?a|#n/a|#[a-z/0]+[!?]|null|none|\\nodata|[<>].*)$"
_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)$"
_ISO_DATE = r"^\d{4}-\d\d-\d\d"

Locate = Callable[[int], str]
"""Says where a row is in its file."""


def _is_text(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return bool(
        pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)
    )


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    return column.cast(pa.large_string()) if _is_text(column) else column


def _anywhere(column: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())


def has_decimal_commas(table: pa.Table) -> bool:
    """Commas are decimal marks if no number has a point; otherwise they might part thousands."""
    texts = [column for column in map(_decoded, table.columns) if _is_text(column)]
    return not any(_anywhere(column, r"^[-+\s\d,]*\.\d") for column in texts)


def to_numbers(table: pa.Table, name: str, locate: Locate, *, decimal_commas: bool) -> Floats:
    """NaN where there is no measurement. Dates become MJDs."""
    column = _decoded(table[name])
    if _is_text(column):
        column = _parsed(column, name, locate, decimal_commas)
    kind = column.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_duration(kind):
        return days(column.to_numpy(), name)
    if not (
        pa.types.is_floating(kind)
        or pa.types.is_integer(kind)
        or pa.types.is_decimal(kind)
        or pa.types.is_null(kind)
    ):
        raise ReadError(f"column {name} holds {kind}, where one number for each row was expected")
    return np.asarray(column.cast(pa.float64(), safe=False).to_numpy())


def _parsed(
    text: pa.ChunkedArray, name: str, locate: Locate, decimal_commas: bool
) -> pa.ChunkedArray:
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        cells = pc.utf8_trim(pc.utf8_trim_whitespace(text), '"')
    cells = pc.if_else(pc.match_substring_regex(cells, _MISSING), None, cells)
    if _anywhere(cells, _ISO_DATE):
        zone = "UTC" if _anywhere(cells, r":\d\d(\.\d+)?(Z|[-+]\d\d(:?\d\d)?)$") else None
        try:
            return cells.cast(pa.timestamp("ns", zone))
        except pa.ArrowInvalid as error:
            raise ReadError(f"column {name} is not all ISO 8601 dates: {error}") from None
    cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    cells = pc.replace_substring_regex(
        cells, r"(\d)[dD]([-+]?\d+)$", r"\1e\2"
    )  # As Fortran writes.
    if decimal_commas:
        cells = pc.replace_substring(cells, ",", ".")
    row = pc.index(pc.match_substring_regex(cells, _NUMBER), False).as_py()
    if row >= 0:
        raise ReadError(
            f"{locate(row)}: {text[row].as_py()!r} in column {name} is not a number;"
            " write numbers as 1234.5 and dates as 2024-01-31T21:30"
        )
    return pc.utf8_ltrim(cells, "+").cast(pa.float64())


def to_labels(table: pa.Table, name: str, locate: Locate) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """Each row's index into the distinct labels, and those labels in order of appearance."""
    column = _decoded(table[name])
    if pa.types.is_nested(column.type):
        raise ReadError(
            f"column {name} holds {column.type}, where one label for each row was expected"
        )
    if _is_text(column):
        column = pc.utf8_trim_whitespace(pc.replace_substring(column, "\N{NO-BREAK SPACE}", " "))
        column = pc.if_else(pc.equal(column, ""), None, column)
    if column.null_count:
        row = pc.index(column.is_null(), True).as_py()
        raise ReadError(f"{locate(row)} has nothing in column {name}")
    encoded = column.combine_chunks().dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary.to_numpy(zero_copy_only=False)
