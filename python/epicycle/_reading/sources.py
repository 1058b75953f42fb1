"""A file's curves, to be taken a few at a time whatever its size."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from epicycle._reading import cells, formats
from epicycle._reading.errors import ReadError, blaming
from epicycle._reading.layout import Layout, layout_of
from epicycle._reading.options import ReadOptions
from epicycle._reading.points import Indices, Reading, Rows, grouped, locator, to_curves
from epicycle._reading.sheet import Sheet
from epicycle._tables import printable

Load = Callable[[], Reading]
"""Gets some curves. It pickles, so another thread or machine may call it."""

_INDEX_THREADS = 8
_FEW_ROWS = 1 << 17


def read_sheet(
    sheet: Sheet, layout: Layout, name: str | int, file: str | None
) -> tuple[Reading, Layout]:
    """All of it, and the layout that it turned out to have."""
    names = layout.names()
    pieces = [table for block in range(sheet.blocks) for table in sheet.read(block, names)]
    table = pa.concat_tables(pieces or [sheet.schema.empty_table()])
    if file is not None and table.num_rows == 0:
        raise ReadError("it has no rows")
    rows, by_id = grouped(table, layout, name)
    reading = to_curves(rows, layout, file)
    reading.dropped.update(+Counter({"of no star": table.num_rows - rows.table.num_rows}))
    wanted, present = layout.options.get("bands"), list(map(str, reading.curves.band_names))
    if wanted and rows.table.num_rows and not set(wanted).intersection(present):
        raise ReadError(
            f"there is no band {wanted[0]!r}; the bands are: {', '.join(present) or 'none'}"
        )
    return reading, layout if by_id else replace(layout, id=None)


def stem_of(path: Path) -> str:
    return printable(Path(path.name.removesuffix(".gz")).stem)


def read_file(path: Path, options: ReadOptions, directory: Path = Path()) -> Held:
    """A relative path starts from `directory`, which on a worker is not the current one."""
    with blaming(path):
        sheet = formats.open_sheet(directory / path)
        return _held(sheet, layout_of(sheet, options, path.name), path)


def open_source(path: Path, options: ReadOptions, directory: Path = Path()) -> Source:
    """Streams a large file whose rows are grouped by id. Any other is read whole."""
    with blaming(path):
        sheet = formats.open_sheet(directory / path)
        layout = layout_of(sheet, options, path.name)
        large = sheet.on_disk and (directory / path).stat().st_size > formats.SMALL_FILE
        streamed = _indexed(sheet, layout, path) if large else None
        return streamed or _held(sheet, layout, path)


def _held(sheet: Sheet, layout: Layout, path: Path) -> Held:
    reading, layout = read_sheet(sheet, layout, stem_of(path), printable(str(path)))
    return Held(reading, layout, str(layout))


@dataclass
class Held:
    """Curves in memory."""

    reading: Reading
    layout: Layout
    columns: str
    """Which were taken, in words."""

    @property
    def ids(self) -> NDArray[Any]:
        return self.reading.curves.ids

    def end_of_batch(self, begin: int, points: int) -> int:
        return _end_within(self.reading.curves.offsets, begin, points)

    def loader(self, begin: int, end: int) -> Load:
        dropped = self.reading.dropped if begin == 0 else Counter()
        return partial(Reading, self.reading.curves[begin:end], dropped, self.reading.times)


def _end_within(starts: Indices, begin: int, size: float) -> int:
    return max(begin + 1, int(np.searchsorted(starts, starts[begin] + size, "right")) - 1)


@dataclass
class Streamed:
    """Curves on disk, each a run of rows."""

    sheet: Sheet
    layout: Layout
    path: Path
    ids: NDArray[Any]
    starts: Indices
    """Each curve's first row, and then the number of rows."""
    block_starts: Indices
    _cursor: _Cursor | None = None

    @property
    def columns(self) -> str:
        return str(self.layout)

    def end_of_batch(self, begin: int, points: int) -> int:
        rows = points / self.sheet.points_per_row(self.layout.series[0].time)
        end = _end_within(self.starts, begin, rows)
        # To end just past the start of a block spares the next batch most of the block before.
        block_start = self.block_starts[self._block_of(self.starts[end])]
        aligned = int(np.searchsorted(self.starts, block_start))
        return aligned if aligned > begin else end

    def loader(self, begin: int, end: int) -> Load:
        first, last = int(self.starts[begin]), int(self.starts[end])
        block = self._block_of(first)
        cursor = _Cursor(self.sheet, self.layout.names(), block, int(self.block_starts[block]))
        convert = partial(
            _converted, self.layout, self.path, self.starts[begin : end + 1], self.ids[begin:end]
        )
        weight = self.sheet.points_per_row(self.layout.series[0].time)
        if (first - cursor.row) * weight <= _FEW_ROWS:
            return partial(convert, partial(cursor.take, first, last))
        # A block is read from its start, so its later batches share one pass over it.
        if self._cursor is None or not cursor.row <= self._cursor.row <= first:
            self._cursor = cursor
        try:
            with blaming(self.path):
                return partial(convert, partial(pa.table, self._cursor.take(first, last)))
        except ReadError as problem:
            self._cursor = None
            return partial(_fail, problem)

    def _block_of(self, row: int) -> int:
        return int(np.searchsorted(self.block_starts, row, "right")) - 1


Source = Held | Streamed


def _fail(problem: ReadError) -> Reading:
    raise problem


def _converted(
    layout: Layout, path: Path, starts: Indices, ids: NDArray[Any], fetch: Callable[[], pa.Table]
) -> Reading:
    with blaming(path):
        table = fetch()
        rows = Rows(table, starts - starts[0], ids, locator(table, int(starts[0])))
        return to_curves(rows, layout, printable(str(path)))


class _Cursor:
    """Reads forwards from the start of a block."""

    def __init__(self, sheet: Sheet, names: list[str], block: int, row: int) -> None:
        self._sheet, self._names, self._block = sheet, names, block
        self.row = row
        self._pieces: Iterator[pa.Table] | None = None
        self._rest: pa.Table | None = None

    def take(self, first: int, last: int) -> pa.Table:
        if self._pieces is None:
            blocks = range(self._block, self._sheet.blocks)
            self._pieces = (t for block in blocks for t in self._sheet.read(block, self._names))
        taken = []
        while self.row < last:
            piece = next(self._pieces, None) if self._rest is None else self._rest
            if piece is None:
                raise ReadError("it has changed while it was being read")
            used = min(piece.num_rows, last - self.row)
            if self.row + used > first:
                taken.append(piece[max(0, first - self.row) : used])
            self._rest = piece[used:] if used < piece.num_rows else None
            self.row += used
        return pa.concat_tables(taken)


def _indexed(sheet: Sheet, layout: Layout, path: Path) -> Streamed | None:
    """From a pass over the ids alone. None if some curve's rows lie apart."""
    if layout.id is None:
        return None
    ids, lengths, block_rows = [], [], []
    with ThreadPoolExecutor(_INDEX_THREADS) as pool:
        try:
            for runs in pool.map(partial(_runs_in, sheet, layout), range(sheet.blocks)):
                if runs is None:
                    return None
                ids += [values for values, _ in runs]
                lengths += [counts for _, counts in runs]
                block_rows.append(sum(int(counts.sum()) for _, counts in runs))
        finally:
            pool.shutdown(cancel_futures=True)
    if not ids:
        return None
    # A curve that spans two pieces has a run in each.
    curves = pc.run_end_encode(pa.chunked_array(ids).combine_chunks(), run_end_type=pa.int64())
    starts = np.concatenate(
        [[0], np.cumsum(np.concatenate(lengths))[curves.run_ends.to_numpy() - 1]]
    )
    if not _are_curves(curves.values, int(starts[-1]), layout):
        return None
    names = curves.values.to_numpy(zero_copy_only=False)
    return Streamed(sheet, layout, path, names, starts, np.cumsum([0, *block_rows]))


def _runs_in(sheet: Sheet, layout: Layout, block: int) -> list[tuple[pa.Array, Indices]] | None:
    assert layout.id is not None
    found = []
    for table in sheet.read(block, [layout.id]):
        runs = pc.run_end_encode(cells.decoded(table[layout.id]).combine_chunks())
        ids = cells.to_labels(pa.chunked_array([runs.values])).combine_chunks()
        if len(ids) > 1 and not _are_curves(ids, 2 * table.num_rows, layout):
            return None
        found.append((ids, np.diff(runs.run_ends.to_numpy(), prepend=0)))
    return found


def _are_curves(run_ids: pa.Array, rows: int, layout: Layout) -> bool:
    """Whether runs of rows with these ids are whole curves."""
    if run_ids.null_count or pc.count_distinct(run_ids).as_py() < len(run_ids):
        return False
    if layout.archive.unmatched and pc.any(pc.equal(run_ids.cast(pa.string()), "0")).as_py():
        return False
    return layout.nested or len(run_ids) < rows
