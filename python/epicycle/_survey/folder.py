"""A folder of Parquet parts that a run can resume, and that several shards can share.

Each part says in its footer which curves it covers, and appears by one rename. So the parts
themselves are the record of what is done, and no kill can leave that record wrong.
"""

from __future__ import annotations

import errno
import fcntl
import json
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from epicycle._core import __version__
from epicycle._reading.inputs import MANIFEST
from epicycle._reading.options import ReadOptions
from epicycle._survey.batches import Cover
from epicycle._survey.results import (
    FORMAT_VERSION,
    ParquetStream,
    Sink,
    conformed,
    metadata_for,
    replacing,
    schema_for,
)
from epicycle._survey.units import Shard

PART_SECONDS = 60.0

_COVERS = "epicycle.covers"
_LOCK = "_epicycle.lock"
_SHARD_BYTES = 1 << 30  # Of the lock file, which shards divide. The next byte guards the manifest.
_AFRESH = "use another folder, or empty this one to start again"


def parts_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("part-*.parquet"))


class Folder(Sink):
    def __init__(
        self,
        path: Path,
        files: Sequence[Path],
        reading: ReadOptions,
        settings: dict[str, Any],
        shard: Shard,
        part_size: int | None,
    ) -> None:
        super().__init__()
        self._path, self._files, self._reading = path, files, reading
        self._settings, self._part_size = settings, part_size
        self._schema: pa.Schema | None = None
        self._part: _Part | None = None
        if not_files := [file for file in files if not file.is_file()]:
            raise ValueError(f"{not_files[0]} is not a plain file, so its run could not be resumed")
        path.mkdir(parents=True, exist_ok=True)
        strangers = [entry for entry in path.iterdir() if entry.name[0] not in "._"]
        if strangers and not (path / MANIFEST).exists():
            raise ValueError(f"{path} already holds other files, such as {strangers[0].name}")
        with ExitStack() as stack:
            self._lock_file = stack.enter_context((path / _LOCK).open("ab"))
            self._claim(shard)
            self.done = _covers_in(path)
            with self._manifest() as manifest:
                self.sizes = self._agree(manifest)
            self._held = stack.pop_all()

    def write(self, table: pa.Table, cover: Cover) -> None:
        if self._schema is None:
            self._schema = self._shared_schema(table)
        table = conformed(table, self._schema)
        if self._part and self._part.curves + cover.end - cover.begin > (self._part_size or 2**63):
            self._finish_part()
        if self._part is None:
            name = f"part-{cover.unit:07d}-{cover.begin:010d}.parquet"
            self._part = _Part(self._path / name, self._schema, metadata_for(self._settings))
        self._part.add(table, cover)
        if self._part.curves >= self._part_size if self._part_size else self._part.is_due():
            self._finish_part()

    def note_unreadable(self, index: int) -> None:
        """Such a file may be mended before the run is resumed."""
        with self._manifest() as manifest:
            manifest["inputs"][index]["unreadable"] = True

    def close(self, *, complete: bool) -> None:
        with self._held:
            self._finish_part()

    def _finish_part(self) -> None:
        part, self._part = self._part, None
        if part is not None:
            part.finish()

    def _claim(self, shard: Shard) -> None:
        begin, end = (_SHARD_BYTES * k // shard.of for k in (shard.number, shard.number + 1))
        try:
            _lock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB, begin, end - begin)
        except (BlockingIOError, PermissionError):
            raise ValueError(f"another run is writing these results to {self._path}") from None

    @contextmanager
    def _manifest(self) -> Iterator[dict[str, Any]]:
        """To read and change, one shard at a time."""
        path = self._path / MANIFEST
        _lock(self._lock_file, fcntl.LOCK_EX, _SHARD_BYTES, 1)
        try:
            before = path.read_text(encoding="utf-8") if path.exists() else "{}"
            try:
                manifest = json.loads(before)
            except ValueError as error:
                raise ValueError(f"{path} is damaged ({error}); {_AFRESH}") from None
            yield manifest
            if (after := json.dumps(manifest, indent=1)) != before:
                with replacing(path) as file:
                    file.write(after.encode())
        finally:
            _lock(self._lock_file, fcntl.LOCK_UN, _SHARD_BYTES, 1)

    def _agree(self, manifest: dict[str, Any]) -> list[int]:
        """Refuses to mix runs. Returns the files' sizes when it began, which place the shards."""
        inputs = [_stamp(file) for file in self._files]
        run = {"format": FORMAT_VERSION, "version": __version__, **self._settings}
        if not manifest:
            manifest.update(run=run, inputs=[i | {"first_size": i["size"]} for i in inputs])
        for name in manifest["run"].keys() | run.keys():
            before, now = (json.dumps(each.get(name)) for each in (manifest["run"], run))
            if before != now:
                raise ValueError(
                    f"{self._path} holds results with other settings: {name} was {before} and is"
                    f" now {now}; {_AFRESH}"
                )
        paths = [[entry["path"] for entry in each] for each in (manifest["inputs"], inputs)]
        if paths[0] != paths[1]:
            odd = sorted(set(paths[0]) ^ set(paths[1]))
            change = (
                f"{odd[0]} is {'gone' if odd[0] in paths[0] else 'new'}"
                if odd
                else "their order differs"
            )
            raise ValueError(f"{self._path} holds results of other inputs: {change}; {_AFRESH}")
        for index, (entry, stamp) in enumerate(zip(manifest["inputs"], inputs, strict=True)):
            if entry | stamp == entry:
                continue
            if not entry.pop("unreadable", False) or index in self.done or self._settings["join"]:
                raise ValueError(
                    f"{entry['path']} has changed since {self._path} was begun; {_AFRESH}"
                )
            entry.update(stamp)
        return [entry["first_size"] for entry in manifest["inputs"]]

    def _shared_schema(self, first: pa.Table) -> pa.Schema:
        with self._manifest() as manifest:
            if "schema" not in manifest:
                schema = schema_for(first, self._files, self._reading)
                manifest["schema"] = schema.serialize().to_pybytes().hex()
        return pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(manifest["schema"])))


class _Part:
    def __init__(self, path: Path, schema: pa.Schema, metadata: dict[str, str]) -> None:
        # Readers skip a name that starts with a dot. A resumed run starts at the same curve, and
        # so writes over what a kill left.
        self._path, self._draft = path, path.with_name(f".{path.name}.draft")
        self._file = self._draft.open("wb")
        self._stream = ParquetStream(self._file, schema, metadata)
        self._covers: list[Cover] = []
        self._started = time.monotonic()
        self._sound = False
        self.curves = 0

    def is_due(self) -> bool:
        return time.monotonic() - self._started >= PART_SECONDS

    def add(self, table: pa.Table, cover: Cover) -> None:
        self._sound = False  # Until the rows and their record agree again.
        self._stream.write(table)
        if self._covers and (self._covers[-1].unit, self._covers[-1].end) == cover[:2]:
            self._covers[-1] = self._covers[-1]._replace(end=cover.end)
        else:
            self._covers.append(cover)
        self.curves += cover.end - cover.begin
        self._sound = True

    def finish(self) -> None:
        try:
            if self._sound:
                self._stream.close({_COVERS: json.dumps(self._covers)})
                self._file.flush()
                os.fsync(self._file.fileno())
                self._draft.replace(self._path)
        finally:
            self._stream.abandon()
            with suppress(OSError):
                self._file.close()
            self._draft.unlink(missing_ok=True)


def _lock(file: IO[bytes], how: int, start: int, length: int) -> None:
    try:
        fcntl.lockf(file, how, length, start)
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise  # Some cluster file systems have no locks, and a run must still work there.


def _stamp(file: Path) -> dict[str, Any]:
    status = file.stat()
    return {"path": str(file.resolve()), "size": status.st_size, "modified": status.st_mtime_ns}


def _covers_in(folder: Path) -> dict[int, list[Cover]]:
    def covers_of(part: Path) -> list[Cover]:
        try:
            listed = json.loads(pq.read_metadata(part).metadata[_COVERS.encode()])
        except (ValueError, KeyError, TypeError):
            raise ValueError(
                f"{part} is damaged; delete it, and its curves will be redone"
            ) from None
        return [Cover(*cover) for cover in listed]

    done: dict[int, list[Cover]] = {}
    with ThreadPoolExecutor(8) as pool:
        for covers in pool.map(covers_of, parts_in(folder)):
            for cover in covers:
                done.setdefault(cover.unit, []).append(cover)
    return done
