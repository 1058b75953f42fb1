"""Opens a file as a sheet, by what its first bytes say it is."""

import gzip
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from epicycle._reading.errors import ReadError
from epicycle._reading.sheet import Notes, Sheet, flattened
from epicycle._reading.text import LongText, text_sheet

SMALL_FILE = 16 << 20
"""Bytes. A larger file is streamed, where its format allows."""

PARQUET_MAGIC = b"PAR1"
_HEAD = 4096
_ROWS_AT_ONCE = 1 << 17
_FOR_ASTROPY = {
    "fits": rb"SIMPLE  =",
    "votable": rb"(?s)(\xef\xbb\xbf)?\s*(<[?!].*?>\s*)*<(\w+:)?VOTABLE",
    "ascii.ecsv": rb"(\xef\xbb\xbf)?# %ECSV",
    "ascii.ipac": rb"\\[ \w]|\|.*\|\r?\n\|[ -]*(?i:long|int|double|float|real|char|[idrcl])[ -]*\|",
}


def open_sheet(path: Path) -> Sheet:
    with path.open("rb") as file:
        head = file.read(_HEAD)
        if file.seekable() and head.startswith(PARQUET_MAGIC):
            return ParquetSheet(path)
        large = file.seekable() and path.stat().st_size > SMALL_FILE
        if large and _kind_of(head) == "text":
            return LongText(path)
        return _sheet_in(head + file.read())


def _kind_of(head: bytes) -> str:
    patterns = _FOR_ASTROPY | {"gzip": rb"\x1f\x8b", "parquet": PARQUET_MAGIC, "arrow": b"ARROW1"}
    return next((kind for kind, sign in patterns.items() if re.match(sign, head)), "text")


def _sheet_in(content: bytes) -> Sheet:
    kind = _kind_of(content[:_HEAD])
    if kind == "gzip":
        import zlib

        try:
            return _sheet_in(gzip.decompress(content))
        except zlib.error as error:
            raise ReadError(f"it is a damaged gzip file ({error})") from None
    if kind == "parquet":
        from pyarrow.parquet import ParquetFile

        return Sheet(ParquetFile(pa.BufferReader(content)).read())
    if kind == "arrow":
        return Sheet(pa.ipc.open_file(content).read_all())
    if kind in _FOR_ASTROPY:
        from epicycle._reading.astropy_tables import parsed_sheet

        return parsed_sheet(content, kind)
    return text_sheet(content)


class ParquetSheet(Sheet):
    """Its blocks are the row groups."""

    on_disk = True

    def __init__(self, path: Path) -> None:
        from pyarrow.parquet import ParquetFile

        self._path = path.absolute()
        self.notes = Notes()
        with ParquetFile(path) as file:
            if b"epicycle.format" in (file.metadata.metadata or {}):
                raise ReadError("it holds results, not light curves")
            self._footer = file.metadata
            self.schema = flattened(file.schema_arrow.empty_table()).schema
            leaves = [column.path for column in file.schema]
        self.blocks = self._footer.num_row_groups
        self._leaves = {re.sub(r"\.list\.(element|item)\b", "", leaf): leaf for leaf in leaves}

    def read(self, block: int, names: Sequence[str]) -> Iterator[pa.Table]:
        from pyarrow.parquet import ParquetFile

        leaves = [self._leaves.get(name, name) for name in names]
        rows = max(1, int(_ROWS_AT_ONCE / max(map(self.points_per_row, names))))
        # A buffer, so that a huge row group is not taken into memory at once.
        with ParquetFile(
            self._path, metadata=self._footer, buffer_size=1 << 20, pre_buffer=False
        ) as file:
            for batch in file.iter_batches(rows, row_groups=[block], columns=leaves):
                yield flattened(pa.table(batch))

    def points_per_row(self, name: str) -> float:
        if name not in self._leaves or self.blocks == 0:
            return 1.0
        group = self._footer.row_group(0)
        values = group.column(list(self._leaves).index(name)).num_values
        return float(max(1, values / max(1, group.num_rows)))
