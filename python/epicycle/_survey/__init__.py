"""Searching files, from one to a survey's.

units -> batches -> workers (or cluster) -> results (or folder), driven by `run`
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from epicycle._convert import count
from epicycle._grids import GridLike
from epicycle._methods import Method
from epicycle._plan import PEAKS
from epicycle._progress import Report, reporter
from epicycle._reading.inputs import Paths, files_in

if TYPE_CHECKING:
    import pyarrow as pa

    from epicycle._survey.recipe import Recipe
    from epicycle._survey.run import Watcher
    from epicycle._survey.workers import Workers


@dataclass(frozen=True)
class RunReport:
    """What one call of `search_files` did."""

    curves: int
    points: int
    dropped: dict[str, int]
    """Points, by reason."""
    without_peaks: dict[str, int]
    """Curves, by status."""
    resumed: int
    """Curves that the folder held already, from any shard."""
    problems: list[str]
    """Why some files gave no results, or not all of theirs."""
    table: pa.Table | None
    """The results, if they were not written anywhere."""


@dataclass(frozen=True)
class Arrangements:
    """How a run is carried out. None of it changes a result."""

    output: str | os.PathLike[str] | None = None
    part_size: int | None = None
    shard: tuple[int, int] | None = None
    scheduler: Any = None
    device: str | Sequence[str] = "auto"
    threads: int | None = None


def search_files(
    paths: Paths,
    method: str | Method | Sequence[str | Method] = "auto",
    grid: GridLike = None,
    peaks: int = PEAKS,
    *,
    output: str | os.PathLike[str] | None = None,
    join: bool = False,
    part_size: int | None = None,
    shard: tuple[int, int] | None = None,
    scheduler: Any = None,
    device: str | Sequence[str] = "auto",
    threads: int | None = None,
    progress: bool | Report = False,
    **options: Any,
) -> RunReport:
    """Search files, folders and globs of any size, as the `epicycle search` command does.

    A file that cannot be read is listed in the result's `problems`, and the rest goes on.

    Args:
        method, grid, peaks: As for `search`.
        output: A .csv or .parquet file, or a folder. The same call resumes a folder.
        join: Merge each star's curves from all the files.
        part_size: Curves in each part of a folder. By default, a minute's worth.
        shard: (I, N), to do only that share of the work, into a folder that the others share.
        scheduler: A Dask client, or its scheduler's address.
        device: One or several. "auto" and "cuda" take every GPU.
        options: `preset`, `fourier` (how many harmonics to fit), and any of `Options` and
            `ReadOptions`.
    """
    from epicycle._survey.recipe import Recipe
    from epicycle._survey.run import Watcher

    recipe = Recipe.of(method, grid, peaks, **options)
    how = Arrangements(output, part_size, shard, scheduler, device, threads)
    with reporter(progress) as report:
        return carry_out(
            files_in(paths), recipe, how, Watcher(report) if report else Watcher(), join=join
        )


def is_folder(output: str | os.PathLike[str] | None) -> bool:
    if output is None or output == "-":
        return False
    suffix = Path(output).suffix.lower()
    if os.fspath(output).endswith("/") or Path(output).is_dir() or not suffix:
        return True
    if suffix not in (".csv", ".parquet"):
        raise ValueError(
            f"the output is a .csv or .parquet file, or a folder ending in /, not {output}"
        )
    return False


def carry_out(
    files: Sequence[Path], recipe: Recipe, how: Arrangements, watcher: Watcher, *, join: bool
) -> RunReport:
    from epicycle._survey import results
    from epicycle._survey.run import Run
    from epicycle._survey.units import Shard, Unit

    shard = Shard.checked(*how.shard) if how.shard else Shard()
    if not is_folder(how.output) and (how.shard or how.part_size is not None):
        raise ValueError("shards and parts need a folder for the output, as in -o results/")
    for name in ("part_size", "threads"):
        if (given := getattr(how, name)) is not None:
            count(given, name)
    settings = recipe.record() | {"join": join}
    sizes, done = [file.stat().st_size for file in files], {}

    with closing(_workers_for(how)) as workers:
        sink = results.Sink()
        if is_folder(how.output):
            from epicycle._survey.folder import Folder

            sink = Folder(
                Path(str(how.output)), files, recipe.reading, settings, shard, how.part_size
            )
            sizes, done, watcher.unreadable = sink.sizes, sink.done, sink.note_unreadable
        elif how.output == "-":
            sink = results.CsvSink(sys.stdout.buffer)
        elif how.output is not None:
            sink = results.FileSink(
                Path(how.output), files, recipe.reading, results.metadata_for(settings)
            )

        run = Run(recipe, workers, sink, watcher, done, how.part_size)
        units = [Unit(k, (file,), max(1, sizes[k])) for k, file in enumerate(files)]
        complete = False
        try:
            run.over(units, shard, join=join)
            complete = True
        finally:
            sink.close(complete=complete)
    resumed = sum(cover.end - cover.begin for covers in done.values() for cover in covers)
    tally = run.tally
    return RunReport(
        tally.curves,
        tally.points,
        dict(tally.dropped),
        dict(tally.without_peaks),
        resumed,
        run.problems,
        sink.table(),
    )


def _workers_for(how: Arrangements) -> Workers:
    if how.scheduler is None:
        from epicycle._survey.workers import LocalWorkers

        return LocalWorkers(how.device, how.threads)
    from epicycle._survey.cluster import ClusterWorkers

    return ClusterWorkers(how.scheduler, how.device, how.threads)
