"""Results in a file, on a stream or in memory. `folder` has the resumable kind."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from epicycle._core import __version__
from epicycle._reading.formats import PARQUET_MAGIC, ParquetSheet
from epicycle._reading.layout import layout_of
from epicycle._reading.options import ReadOptions
from epicycle._survey.batches import Cover
from epicycle._tables import stacked

FORMAT_VERSION = 1
_ROW_GROUP = 1 << 17


class Sink:
    """Keeps the results in memory. Others override what they need."""

    def __init__(self) -> None:
        self._tables: list[pa.Table] = []

    def write(self, table: pa.Table, cover: Cover) -> None:
        """Raises MisfitError, having written nothing, if a column's type cannot be kept."""
        self._tables.append(table)

    def close(self, *, complete: bool) -> None:
        pass

    def table(self) -> pa.Table | None:
        return stacked(self._tables) if self._tables else None


class MisfitError(ValueError):
    pass


def metadata_for(settings: dict[str, Any]) -> dict[str, str]:
    return {
        "epicycle.format": str(FORMAT_VERSION),
        "epicycle.version": __version__,
        "epicycle.settings": json.dumps(settings),
        "epicycle.directory": json.dumps(str(Path.cwd())),
    }


def schema_for(first: pa.Table, files: Sequence[Path], reading: ReadOptions) -> pa.Schema:
    """The first results' types. Ids are text unless every file is sure to have that type of id."""
    kind = first.schema.field("id").type
    if len(files) > 1 and not (
        pa.types.is_integer(kind) and all(_has_ids(f, kind, reading) for f in files)
    ):
        kind = pa.string()
    return first.schema.set(0, pa.field("id", kind))


def _has_ids(path: Path, kind: pa.DataType, reading: ReadOptions) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            if file.read(len(PARQUET_MAGIC)) != PARQUET_MAGIC:
                return False
        sheet = ParquetSheet(path)
        column = layout_of(sheet, reading).id
    except (OSError, ValueError):
        return True  # It will give no results.
    return column is not None and bool(sheet.schema.field(column).type == kind)


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = []
    for field, column in zip(schema, table.columns, strict=True):
        try:
            columns.append(column if column.type == field.type else column.cast(field.type))
        except pa.ArrowException as error:
            raise MisfitError(
                f"column {field.name} holds {field.type} in the files before it: {error}"
            ) from None
    return pa.table(columns, schema=schema)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """An earlier file of that name survives unless the new one is complete, and on the disk."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".epicycle-") as folder:
        with Path(folder, "new").open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(folder, "new").replace(path)


class ParquetStream:
    """Gathers small tables into row groups of a useful size."""

    def __init__(self, file: IO[bytes], schema: pa.Schema, metadata: dict[str, str]) -> None:
        from pyarrow.parquet import ParquetWriter

        repetitive = [field.name for field in schema if not pa.types.is_floating(field.type)]
        self._writer = ParquetWriter(
            file, schema.with_metadata(metadata), use_dictionary=repetitive
        )
        self._waiting: list[pa.Table] = []
        self._rows = 0

    def write(self, table: pa.Table) -> None:
        self._waiting.append(table)
        self._rows += table.num_rows
        if self._rows >= _ROW_GROUP or len(self._waiting) > _ROW_GROUP // 32:
            self._flush()

    def close(self, metadata: dict[str, str] | None = None) -> None:
        self._flush()
        self._writer.add_key_value_metadata(metadata or {})
        self._writer.close()

    def abandon(self) -> None:
        try:
            self._writer.close()
        except OSError:  # Such as the full disk that is the reason for abandoning it.
            self._writer.is_open = False

    def _flush(self) -> None:
        if self._waiting:
            self._writer.write_table(pa.concat_tables(self._waiting).combine_chunks(), self._rows)
        self._waiting, self._rows = [], 0


class CsvSink(Sink):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__()
        self._file, self._started = file, False

    def write(self, table: pa.Table, cover: Cover) -> None:
        if not self._started:
            names = (_as_text(pa.array([name]))[0].as_py() for name in table.column_names)
            quoted = (
                '"' + n.replace('"', '""') + '"' if set(n) & set('",\n\r') else n for n in names
            )
            self._file.write((",".join(quoted) + "\n").encode())
            self._started = True
        table = pa.table(list(map(_as_text, table.columns)), names=table.column_names)
        pyarrow.csv.write_csv(table, self._file, pyarrow.csv.WriteOptions(include_header=False))


def _as_text(column: Any) -> Any:
    """A spreadsheet would run these as formulas. A signed number is safe as it is."""
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    formula = pc.match_substring_regex(column, r"^([=@\t\r]|[-+].*[^\d.])")
    return pc.if_else(formula, pc.utf8_replace_slice(column, 0, 0, "'"), column)


class FileSink(Sink):
    """A .csv or .parquet file, which appears only when the run is complete."""

    def __init__(
        self, path: Path, files: Sequence[Path], reading: ReadOptions, metadata: dict[str, str]
    ) -> None:
        super().__init__()
        self._path, self._files, self._reading = writable(path, files), files, reading
        self._metadata = metadata if path.suffix.lower() == ".parquet" else None
        self._stack = ExitStack()
        self._stream: CsvSink | ParquetStream | None = None

    def write(self, table: pa.Table, cover: Cover) -> None:
        if self._stream is None:
            file = self._stack.enter_context(replacing(self._path))
            if self._metadata is None:
                self._stream = CsvSink(file)
            else:
                self._schema = schema_for(table, self._files, self._reading)
                self._stream = ParquetStream(file, self._schema, self._metadata)
        if isinstance(self._stream, CsvSink):
            self._stream.write(table, cover)
        else:
            self._stream.write(conformed(table, self._schema))

    def close(self, *, complete: bool) -> None:
        try:
            with self._stack:
                if isinstance(self._stream, ParquetStream):
                    self._stack.callback(self._stream.abandon)
                    if complete:
                        self._stream.close()
                if not complete:
                    raise _UnfinishedError
        except _UnfinishedError:
            pass


class _UnfinishedError(Exception):
    pass


def writable(path: Path, inputs: Sequence[Path]) -> Path:
    """The file that a path leads to. Raises now if it could not, or must not, be written."""
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise ValueError(f"{path} would overwrite an input")
    target = path.resolve()
    if not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        raise ValueError(f"{path}: {target.parent} is not a folder that can be written to")
    return target
