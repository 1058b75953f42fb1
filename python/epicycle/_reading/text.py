"""A text table as columns of strings: where it starts, what parts its cells, and its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from epicycle._reading.columns import is_known
from epicycle._reading.errors import ReadError
from epicycle._reading.sheet import LINE, Notes, Sheet, distinct
from epicycle._reading.times import unit_in

_SAMPLE_LINES = 200
_BLOCK_BYTES = 4 << 20
_SPACES = " "
_COMMENT = r'^\s*"?(#|%|//)'
_SPREADSHEET_ERROR = r'^\s*"?#(N/A|[A-Z/0]+[!?])'
_BLANK = r'^[\s,;|"]*$'
_RULE = r"^[\s|+:=-]*[-=]{3}[\s|+:=-]*$"
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+\d.,:/eEdDTZ ]*")


class _Dialect(NamedTuple):
    delimiter: str
    names: list[str]
    header: bool
    first_line: int
    """Of the data, from 0."""
    units: dict[str, str]
    """Those of time, from a line under the header."""

    def notes(self, lines: pa.Array) -> Notes:
        first_row = "\t".join(_cells(lines[self.first_line].as_py(), self.delimiter))
        return Notes(self.header, first_row, units=self.units)


def decoded(content: bytes, offset: int = 0) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ReadError(
            f"it is neither a known format nor UTF-8 text (see byte {offset + error.start});"
            " save it as UTF-8"
        ) from None


def text_sheet(content: bytes) -> Sheet:
    lines = _lines_of(content)
    dialect = _dialect_of(lines)
    table = _rows_in(lines, dialect, 0)
    if not dialect.header:
        filled = [name for name in dialect.names if pc.any(pc.not_equal(table[name], "")).as_py()]
        table = table.select([*filled, LINE])
    return Sheet(table, dialect.notes(lines))


class LongText(Sheet):
    """Its blocks are runs of whole lines."""

    on_disk = True

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._starts = [(0, 0)]  # A block's first byte and line.
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES) + file.readline():
                byte, line = self._starts[-1]
                self._starts.append((byte + len(block), line + block.count(b"\n")))
        self.blocks = len(self._starts) - 1
        lines = self._lines_in(0)
        self._dialect = _dialect_of(lines)
        self.schema = pa.schema(dict.fromkeys(self._dialect.names, pa.string()))
        self.notes = self._dialect.notes(lines)

    def read(self, block: int, names: Sequence[str]) -> Iterator[pa.Table]:
        table = _rows_in(self._lines_in(block), self._dialect, self._starts[block][1])
        yield table.select([*names, LINE])

    def _lines_in(self, block: int) -> pa.Array:
        (begin, _), (end, _) = self._starts[block : block + 2]
        with self._path.open("rb") as file:
            file.seek(begin)
            return _lines_of(file.read(end - begin), begin)


def _lines_of(content: bytes, offset: int = 0) -> pa.Array:
    text = decoded(content, offset).replace("\r\n", "\n").replace("\r", "\n")
    return pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()


def _content_of(lines: pa.Array) -> NDArray[np.intp]:
    skipped = pc.match_substring_regex(lines, f"{_COMMENT}|{_BLANK}|{_RULE}")
    if pc.any(skipped).as_py():
        skipped = pc.and_not(skipped, pc.match_substring_regex(lines, _SPREADSHEET_ERROR))
    return np.flatnonzero(~skipped.to_numpy(zero_copy_only=False))


def _dialect_of(lines: pa.Array) -> _Dialect:
    content = _content_of(lines)
    sample = lines.take(content[:_SAMPLE_LINES]).to_pylist()
    delimiter = _delimiter(sample)
    rows = [_cells(line, delimiter) for line in sample]
    start = _first_data_row(rows)
    width = len(rows[start])

    # A header may be followed by a line of units. It is often written as a comment, and then
    # sometimes with spaces where the rows have commas.
    comments = [re.sub(_COMMENT + "+", "", line) for line in lines[: content[start]].to_pylist()]
    uncommented = [_cells(line, mark) for mark in (delimiter, _SPACES) for line in comments[::-1]]
    names = _header(rows[:start] + uncommented, rows[start - 1] if start else [], width)
    numbered = [str(number) for number in range(1, width + 1)]
    labels = distinct(names or numbered)
    units = _units_in(rows[start - 1], labels) if start and rows[start - 1] != names else {}
    return _Dialect(delimiter, labels, names is not None, int(content[start]), units)


def _units_in(cells: list[str], names: list[str]) -> dict[str, str]:
    pairs = zip(names, cells, strict=True) if len(cells) == len(names) else ()
    return {name: unit for name, cell in pairs if (unit := unit_in(cell))}


def _rows_in(lines: pa.Array, dialect: _Dialect, first_line: int) -> pa.Table:
    content = _content_of(lines)
    body = content[content + first_line >= dialect.first_line]
    if dialect.header and not is_known(dialect.names[0]):
        _refuse_hashed_rows(lines, dialect, first_line)
    numbers = body + first_line + 1
    table = _parse(lines.take(body), dialect.delimiter, dialect.names, numbers)
    return table.append_column(LINE, pa.array(numbers))


def _refuse_hashed_rows(lines: pa.Array, dialect: _Dialect, first_line: int) -> None:
    """Where the first column holds names, '#12' may be a name as well as a comment."""
    for index in pc.indices_nonzero(
        pc.match_substring_regex(lines, r'^"?#[\w.+-]+[\s",;|]')
    ).to_pylist():
        cells = _cells(lines[index].as_py(), dialect.delimiter)
        if len(cells) == len(dialect.names) and _numbers_in(cells) >= 2:
            raise ReadError(
                f"line {first_line + index + 1} could be a comment or a row for {cells[0]!r};"
                " put a space after the # to leave it out, or remove the # to keep it"
            )


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == _SPACES:
        line = " ".join(line.split())
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]


def _numbers_in(cells: list[str]) -> int:
    return sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells)


def _delimiter(sample: list[str]) -> str:
    """The first that cuts most rows into two or more numbers.

    Commas come after semicolons and tabs, beside which they are decimal marks. They are decimal
    marks between spaces too, when cutting at them would leave two numbers in a cell.
    """
    lines_with_digits = sum(bool(re.search(r"\d", line)) for line in sample[-20:])
    crowded = []
    for delimiter in ("\t", ";", "|", ",", _SPACES):
        data = [row for line in sample if _numbers_in(row := _cells(line, delimiter)) >= 2]
        if not data or 4 * len(data) < lines_with_digits:
            continue
        if not any(re.fullmatch(r"[-+\d.,]+\s+[-+\d.,]+", cell) for cell in data[0]):
            return delimiter
        crowded.append(delimiter)
    if crowded:
        return crowded[0]  # Converting its cells will name the one that is wrong.
    raise ReadError("it has no rows of two or more numbers, such as a time and a value")


def _first_data_row(rows: list[list[str]]) -> int:
    """Titles may come first, and may have numbers in them, but are not shaped like the data."""
    width = Counter(len(row) for row in rows if _numbers_in(row) >= 2).most_common(1)[0][0]
    start = next(i for i, row in enumerate(rows) if len(row) == width and _numbers_in(row) >= 2)
    # Whatever follows a recognisable header and has a number is data, however incomplete.
    for i, row in enumerate(rows[:start]):
        if _names_two(row) and _numbers_in(row) == 0 and len(row) >= width:
            return next(j for j in range(i + 1, start + 1) if _numbers_in(rows[j]) >= 1)
    return start


def _header(candidates: list[list[str]], last: list[str], width: int) -> list[str] | None:
    for cells in candidates:
        if len(cells) == width and _names_two(cells):
            return cells
    if _names_two(last) and len(last) != width:
        raise ReadError(f"the header has {len(last)} columns, but the first row has {width}")
    return last if len(last) == width and all(last[1:]) else None


def _names_two(cells: list[str]) -> bool:
    return sum(map(is_known, cells)) >= 2


def _parse(
    lines: pa.Array, delimiter: str, names: list[str], numbers: NDArray[np.intp]
) -> pa.Table:
    if len(lines) == 0:
        return pa.schema(dict.fromkeys(names, pa.string())).empty_table()
    if delimiter == _SPACES:
        lines = pc.replace_substring_regex(lines, r"\s+#.*", "")
        lines = pc.replace_substring_regex(pc.utf8_trim_whitespace(lines), r"\s+", _SPACES)
    whole = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    joined = pc.binary_join(whole, pa.scalar("\n", pa.large_string()))[0].as_buffer()
    ragged: list[pyarrow.csv.InvalidRow] = []

    def refuse(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "error"

    try:
        table = pyarrow.csv.read_csv(
            joined,
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, invalid_row_handler=refuse),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        raise ReadError(
            f"line {numbers[row.number - 1]} has {row.actual_columns} columns where the others have"
            f" {row.expected_columns}: {row.text[:80]!r}"
        ) from None
    if table.num_rows != len(lines):
        raise ReadError("a quoted cell runs over the end of its line; is a closing quote missing?")
    return table
