"""A table's columns as numbers, labels and flags."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from epicycle._convert import Floats, days
from epicycle._reading.errors import ReadError, option

# A cell that says there is no measurement, or gives only a limit.
_MISSING = (
    r"(?i)^(|-+|\.+|\?|\*+|n/?a|#n/a|#[a-z/0]+[!?]|null|none|indef|untrusted|\\nodata|[<>].*)$"
)
_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)$"
_ISO_DATE = r"^\s*\d{4}-\d\d-\d\d"
_SEXAGESIMAL = r"([-+]?)(\d+)[:hd° ]\s*(\d+)(?:[:m' ]\s*(\d+\.?\d*))?[s\"']*"

Column: TypeAlias = pa.ChunkedArray
Locate = Callable[[int], str]
"""Says where a row is in its file."""


def is_text(column: Column) -> bool:
    return column.type in (pa.string(), pa.large_string(), pa.string_view())


def decoded(column: Column) -> Column:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    binary = pa.types.is_binary(column.type) or pa.types.is_fixed_size_binary(column.type)
    return column.cast(pa.string()) if binary or column.type == pa.string_view() else column


def _anywhere(column: Column, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())


def has_decimal_commas(columns: Sequence[Column]) -> bool:
    """Commas are decimal marks if no number has a point; otherwise they might part thousands."""
    texts = [column for column in columns if is_text(column)]
    # The first rows nearly always settle it.
    return not any(
        _anywhere(column[:rows], r"^[-+\s\d,]*\.\d") for rows in (10, None) for column in texts
    )


def holds_dates(column: Column) -> bool:
    if is_text(column):
        return _anywhere(column[:1000], _ISO_DATE)
    return bool(pa.types.is_timestamp(column.type) or pa.types.is_date(column.type))


def to_numbers(column: Column, name: str, locate: Locate, *, decimal_commas: bool) -> Floats:
    """NaN where there is no measurement. Dates become MJDs."""
    column = decoded(column)
    if is_text(column):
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


def _trimmed(text: Column) -> Column:
    cells = pc.utf8_trim(pc.utf8_trim_whitespace(text), '"')
    return pc.if_else(pc.match_substring_regex(cells, _MISSING), None, cells)


def _parsed(text: Column, name: str, locate: Locate, decimal_commas: bool) -> Column:
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        cells = _trimmed(text)
    if _anywhere(cells, _ISO_DATE):
        zone = "UTC" if _anywhere(cells, r":\d\d(\.\d+)?(Z|[-+]\d\d(:?\d\d)?)$") else None
        try:
            return cells.cast(pa.timestamp("ns", zone))
        except pa.ArrowInvalid as error:
            raise ReadError(f"column {name} is not all ISO 8601 dates: {error}") from None
    cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    cells = pc.replace_substring_regex(cells, r"(\d)[dD]([-+]?\d+)$", r"\1e\2")  # Fortran's.
    cells = pc.utf8_rtrim(cells, ":")  # An observer's mark of doubt.
    if decimal_commas:
        cells = pc.replace_substring(cells, ",", ".")
    row = pc.index(pc.match_substring_regex(cells, _NUMBER), False).as_py()
    if row >= 0:
        raise ReadError(
            f"{locate(row)}: {text[row].as_py()!r} in column {name} is not a number;"
            " write numbers as 1234.5 and dates as 2024-01-31T21:30"
        )
    return pc.utf8_ltrim(cells, "+").cast(pa.float64())


def degrees_in(text: str, role: str) -> float:
    """A right ascension or declination from degrees, or from hours or degrees in three parts."""
    cell = text.strip().replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if parts := re.fullmatch(_SEXAGESIMAL, cell):
        size = sum(float(part or 0) / 60**k for k, part in enumerate(parts.groups()[1:]))
        in_hours = role == "ra" and not re.search("[d°]", cell)
        cell = f"{parts[1]}{size * (15 if in_hours else 1)}"
    if not re.match(_NUMBER, cell) or abs(float(cell)) > (360 if role == "ra" else 90):
        raise ReadError(
            f"{text!r} is not a valid {role}: give degrees or as in 05:34:31.9, or ignore the"
            f" coordinates with none for {option(role)}"
        )
    return float(cell)


def to_degrees(column: Column, role: str) -> Floats:
    column = decoded(column)
    if not is_text(column):
        return to_numbers(column, role, str, decimal_commas=False)
    try:
        return np.asarray(column.cast(pa.float64()).to_numpy())
    except pa.ArrowInvalid:
        cells = _trimmed(column).to_pylist()
    return np.array([np.nan if cell is None else degrees_in(cell, role) for cell in cells])


def to_labels(column: Column) -> Column:
    """Without surrounding spaces, and null where there is nothing."""
    column = decoded(column)
    if not is_text(column):
        return column
    text = pc.utf8_trim_whitespace(pc.replace_substring(column, "\N{NO-BREAK SPACE}", " "))
    return pc.if_else(pc.equal(text, ""), None, text)


def is_blank(column: Column) -> bool:
    # The first rows nearly always settle it.
    return all(to_labels(part).null_count == len(part) for part in (column[:10], column))


def to_codes(column: Column, name: str, locate: Locate) -> tuple[NDArray[np.int32], pa.Array]:
    """Each row's index into the distinct labels, and those labels in order of appearance."""
    if pa.types.is_nested(column.type):
        raise ReadError(
            f"column {name} holds {column.type}, where one label for each row was expected"
        )
    # Cells are told apart first, so that only the distinct ones need trimming.
    cells = decoded(column).combine_chunks().dictionary_encode(null_encoding="encode")
    labels = to_labels(pa.chunked_array([cells.dictionary])).combine_chunks()
    codes = cells.indices.to_numpy()
    if labels.null_count:
        row = int(labels.is_null().to_numpy(zero_copy_only=False)[codes].argmax())
        raise ReadError(f"{locate(row)} has nothing in column {name}")
    merged = labels.dictionary_encode()
    if len(merged.dictionary) < len(labels):
        codes = merged.indices.to_numpy()[codes]
    return codes, merged.dictionary


def to_flags(column: Column, name: str, codes: str, locate: Locate) -> NDArray[np.bool_]:
    """True where a cell is one of `codes` or, without any, is set. An empty cell is not."""
    column = decoded(column)
    if is_text(column):
        words = pc.utf8_lower(pc.utf8_trim_whitespace(column))
        if codes:
            return _filled(pc.is_in(words, pa.array(codes.lower().split())))
        column = pc.replace_substring_regex(words, "^(t|true|y|yes)$", "1")
        column = pc.replace_substring_regex(column, "^(f|false|n|no)$", "0")
    elif codes:
        return np.zeros(len(column), bool)
    elif pa.types.is_boolean(column.type) or pa.types.is_integer(column.type):
        return _filled(column.cast(pa.bool_()))
    return np.abs(to_numbers(column, name, locate, decimal_commas=True)) > 0


def _filled(flags: Column) -> NDArray[np.bool_]:
    return np.asarray(flags.fill_null(False).to_numpy())


def as_written(column: Column) -> Any:
    """A text column as numbers, if it is all numbers and would lose no digit or leading zero."""
    column = decoded(column)
    if not is_text(column):
        return column.cast(pa.string()) if pa.types.is_null(column.type) else column
    cells = _trimmed(column)
    numeric = pc.all(pc.match_substring_regex(cells, _NUMBER)).as_py()
    if not numeric or _anywhere(cells, r"^[-+]?(0\d|\d{16})|^\+"):
        return column.cast(pa.string())
    return cells.cast(pa.float64())
