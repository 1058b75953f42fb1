"""A run: units are opened, cut into batches, searched and written, all at once and in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from epicycle._progress import Report
from epicycle._reading.errors import ReadError
from epicycle._survey.batches import Cover, Pace, Tally, open_unit, search_batch
from epicycle._survey.recipe import Recipe
from epicycle._survey.results import MisfitError, Sink
from epicycle._survey.units import Shard, Share, Unit, joined_units, roster_in
from epicycle._survey.workers import Workers

_Item = TypeVar("_Item")

_OPEN_BYTES = 128 << 20
"""Of files opened ahead of the search."""
_TICK_SECONDS = 0.1


class Searched(NamedTuple):
    """One unit's account, when this run has finished with it."""

    name: str
    tally: Tally
    columns: str
    times: str


@dataclass
class Watcher:
    progress: Report = lambda _done: None
    searched: Callable[[Searched], object] = lambda _unit: None
    problem: Callable[[str], object] = lambda _text: None
    unreadable: Callable[[int], object] = lambda _index: None
    results: Callable[[Any], object] = lambda _table: None


class _Batch(NamedTuple):
    cover: Cover
    unit: Unit
    columns: str
    last: bool
    task: tuple[Any, ...]


@dataclass
class Run:
    recipe: Recipe
    workers: Workers
    sink: Sink
    watcher: Watcher
    done: dict[int, list[Cover]]
    part_size: int | None = None

    tally: Tally = field(default_factory=Tally)
    problems: list[str] = field(default_factory=list)
    _pace: Pace = field(default_factory=Pace)
    _total: float = 1.0
    _finished: float = 0.0
    _directory: Path = field(default_factory=Path.cwd)

    def over(self, files: Sequence[Unit], shard: Shard, *, join: bool) -> None:
        shares = [
            s for s in shard.shares(self._joined(files) if join else files) if self._has_work(s)
        ]
        self._total = sum(float(s.high - s.low) * s.unit.size for s in shares) or 1.0
        tally, times = Tally(), ""
        batches = self._in_order(
            self._batches(shares), lambda b: (search_batch, *b.task), worth=_worth
        )
        for batch, outcome in batches:
            try:
                if isinstance(outcome, ValueError):
                    self._report(outcome, batch.unit)
                else:
                    self.sink.write(outcome.table, batch.cover)
                    self.watcher.results(outcome.table)
                    self._pace.note(outcome)
                    tally.add(outcome.tally)
                    times = outcome.times
            except MisfitError as problem:
                self._report(ValueError(f"{batch.unit}: {problem}"), batch.unit)
            self._finished += _worth(batch)
            if batch.last and tally.curves:
                self.watcher.searched(Searched(str(batch.unit), tally, batch.columns, times))
                self.tally.add(tally)
                tally = Tally()

    def _joined(self, files: Sequence[Unit]) -> list[Unit]:
        """Every file is read once beforehand, to learn which stars it has."""
        readable, rosters = [], []
        for file, roster in self._in_order(
            files,
            lambda f: (roster_in, f.paths[0], self.recipe.reading, self._directory),
            size=lambda f: f.size,
        ):
            if isinstance(roster, ReadError):
                self._report(roster, file)
            else:
                readable.append(file)
                rosters.append(roster)
        return joined_units(readable, rosters)

    def _left(self, share: Share, curves: int) -> list[tuple[int, int]]:
        return share.left(curves, [(c.begin, c.end) for c in self.done.get(share.unit.index, ())])

    def _has_work(self, share: Share) -> bool:
        covers = self.done.get(share.unit.index)
        return not covers or bool(self._left(share, covers[0].of))

    def _batches(self, shares: Sequence[Share]) -> Iterator[_Batch]:
        in_part = 0
        for share, opened in self._in_order(
            shares,
            lambda s: (open_unit, s.unit, self.recipe, self._directory),
            size=lambda s: s.unit.size,
        ):
            if isinstance(opened, ReadError):
                self._report(opened, share.unit)
                continue
            source, recipe = opened
            spans = self._left(share, len(source.ids))
            for begin, stop in spans:
                while begin < stop:
                    end = min(stop, source.end_of_batch(begin, self._pace.points))
                    if self.part_size is not None:
                        end = min(end, begin + self.part_size - in_part)
                        in_part = (in_part + end - begin) % self.part_size
                    cover = Cover(share.unit.index, begin, end, len(source.ids))
                    task = (
                        str(share.unit),
                        source.loader(begin, end),
                        recipe,
                        self.workers.devices,
                    )
                    yield _Batch(cover, share.unit, source.columns, end == spans[-1][1], task)
                    begin = end

    def _in_order(
        self,
        items: Iterable[_Item],
        task_for: Callable[[_Item], tuple[Any, ...]],
        size: Callable[[_Item], int] = lambda _item: 0,
        worth: Callable[[_Item], float] = lambda _item: 0.0,
    ) -> Iterator[tuple[_Item, Any]]:
        """Each item with its task's result, while the workers get on with the next few."""
        started: deque[tuple[_Item, Future[Any]]] = deque()

        def oldest() -> tuple[_Item, Any]:
            item, future = started.popleft()
            while not wait([future], _TICK_SECONDS).done:
                self.watcher.progress(
                    (self._finished + self.workers.under_way * worth(item)) / self._total
                )
            self.watcher.progress((self._finished + worth(item)) / self._total)
            return item, future.result()

        for item in items:
            started.append((item, self.workers.submit(*task_for(item))))
            while started and (
                started[0][1].done()
                or len(started) >= self.workers.width
                or (len(started) > 1 and sum(size(each) for each, _ in started) > _OPEN_BYTES)
            ):
                yield oldest()
        while started:
            yield oldest()

    def _report(self, problem: ValueError, unit: Unit) -> None:
        if str(problem) not in self.problems[-1:]:  # Each batch of a file may meet the same one.
            self.problems.append(str(problem))
            self.watcher.problem(str(problem))
            self.watcher.unreadable(unit.index)


def _worth(batch: _Batch) -> float:
    """Its share of the inputs' bytes."""
    return batch.unit.size * (batch.cover.end - batch.cover.begin) / batch.cover.of
