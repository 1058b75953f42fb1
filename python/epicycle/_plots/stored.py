"""From rows of results back to the stars that they are of."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from epicycle._plots.figures import Star, remark_on
from epicycle._reading import joining
from epicycle._reading.errors import ReadError, blaming
from epicycle._reading.inputs import MANIFEST
from epicycle._reading.sources import Source, open_source, read_file
from epicycle._survey.folder import parts_in
from epicycle._survey.recipe import Recipe
from epicycle._survey.results import FORMAT_VERSION

_COLUMNS = ["id", "method", "rank", "period", "period_derivative", "significance", "file"]
_VERDICT = ["relation", "confidence", "significant"]


class Origin(NamedTuple):
    """How some results came about."""

    recipe: Recipe
    join: bool
    directory: Path


class Leaders:
    """The most significant curves of the tables that it is shown, by their first method."""

    def __init__(self, count: int, ids: Sequence[str] = ()) -> None:
        self._count, self._ids = count, list(ids)
        self.rows: list[dict[str, Any]] = []

    def consider(self, table: pa.Table) -> None:
        if table.num_rows == 0:
            return
        wanted = pc.and_(pc.equal(table["rank"], 1), pc.equal(table["method"], table["method"][0]))
        if self._ids:
            wanted = pc.and_(wanted, pc.is_in(table["id"].cast(pa.string()), pa.array(self._ids)))
        firsts = np.flatnonzero(wanted.to_numpy())
        significance = np.nan_to_num(table["significance"].to_numpy()[firsts], nan=-np.inf)
        best = firsts[np.argsort(-significance, kind="stable")[: self._count]]
        ends = np.append(np.flatnonzero(table["rank"].to_numpy() == 1), table.num_rows)
        table = table.select(_wanted_among(table.column_names))
        for first in best:
            peaks = table[first : ends[np.searchsorted(ends, first, "right")]].to_pylist()
            self.rows.append(peaks[0] | {"peaks": peaks})
        self.rows.sort(key=lambda row: -np.nan_to_num(row["significance"], nan=-np.inf))
        del self.rows[self._count :]

    def stars(self, origin: Origin) -> list[Star]:
        found = {}
        for file in dict.fromkeys(row["file"] for row in self.rows):
            source = _source_of(file, origin)
            ids = source.ids.astype(str)
            for place, row in enumerate(self.rows):
                if row["file"] != file:
                    continue
                index = np.flatnonzero(ids == str(row["id"])) if len(ids) > 1 else [0]
                if len(index) == 0:
                    raise ReadError(f"{file} no longer has the star {row['id']}")
                curve = source.loader(int(index[0]), int(index[0]) + 1)().curves
                periods = np.array([peak["period"] for peak in row["peaks"]])
                remarks = [
                    remark_on(*map(peak.get, _VERDICT))
                    for peak in row["peaks"]
                    if peak.get("relation")
                ]
                found[place] = Star(
                    curve, periods, row["period_derivative"], row["significance"], remarks
                )
        return [found[place] for place in range(len(self.rows))]


def _wanted_among(names: Sequence[str]) -> list[str]:
    return _COLUMNS + (_VERDICT if set(_VERDICT) <= set(names) else [])


def _source_of(file: str, origin: Origin) -> Source:
    reading = origin.recipe.reading
    paths = [
        Path(name) for name in (file.split(joining.FILES_PARTED_BY) if origin.join else [file])
    ]
    # Results may have been moved along with their inputs.
    directory = origin.directory if (origin.directory / paths[0]).exists() else Path()
    if not origin.join:
        return open_source(paths[0], reading, directory)
    return joining.joined([read_file(path, reading, directory) for path in paths])


def are_results(path: Path) -> bool:
    if path.is_dir():
        return (path / MANIFEST).exists()
    try:
        return path.is_file() and b"epicycle.format" in (pq.read_metadata(path).metadata or {})
    except (OSError, pa.ArrowException):
        return False


def stored_results(path: Path) -> tuple[Origin, Iterator[pa.Table]]:
    parts = parts_in(path) if path.is_dir() else [path]
    if not parts or not are_results(parts[0]):
        raise ReadError(f"{path} holds no results; give a .parquet file or a folder from a search")
    metadata = pq.read_metadata(parts[0]).metadata
    if int(metadata[b"epicycle.format"]) > FORMAT_VERSION:
        raise ReadError(
            f"{path} was written by a later epicycle, {metadata[b'epicycle.version'].decode()}"
        )
    settings = json.loads(metadata[b"epicycle.settings"])
    directory = Path(json.loads(metadata[b"epicycle.directory"]))

    def tables() -> Iterator[pa.Table]:
        for part in parts:
            with blaming(part), pq.ParquetFile(part) as file:
                # Row groups hold whole curves, so each starts with the first method.
                wanted = _wanted_among(file.schema_arrow.names)
                yield from (file.read_row_group(k, wanted) for k in range(file.num_row_groups))

    return Origin(Recipe.recorded_in(settings), settings["join"], directory), tables()
