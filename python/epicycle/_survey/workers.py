"""Where a run's reading and searching happen: this machine's devices. `cluster` has the rest."""

from __future__ import annotations

import itertools
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from epicycle import _core
from epicycle._options import Options
from epicycle._progress import Report
from epicycle._system import system_info

# A second search keeps a GPU busy through the first one's start and end.
_SEARCHES_PER_GPU = 2
_READERS_PER_SEARCH = 3


class Devices(Protocol):
    """What a task borrows a device from. It goes wherever the task does."""

    def lease(self) -> AbstractContextManager[tuple[Options, Report | None]]: ...


class Workers(Protocol):
    @property
    def devices(self) -> Devices: ...

    @property
    def width(self) -> int:
        """How many tasks it takes to keep them all busy."""

    @property
    def under_way(self) -> float:
        """The share done of the oldest search."""

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def close(self) -> None:
        """Stops whatever is left."""


def devices_in(device: str | Sequence[str]) -> list[str]:
    """ "auto" and "cuda" stand for every GPU. A device listed twice gets two workers."""
    listed = []
    for name in device.split(",") if isinstance(device, str) else device:
        name = name.strip()
        first = _core.resolve_device(name)
        # "auto" stays, since it may still hand a very long curve to the CPU.
        listed.append(name if name == "auto" and first != "cpu" else first)
        if name in ("auto", "cuda") and first != "cpu":
            others = (f"cuda:{gpu.device_index}" for gpu in system_info().gpus)
            listed += [other for other in others if other != first]
    return listed


class _StoppedError(Exception):
    pass


class LocalWorkers:
    """Threads that read, and take turns at the devices."""

    def __init__(self, device: str | Sequence[str], threads: int | None) -> None:
        names = devices_in(device)
        turns = names + [name for name in names if name != "cpu"] * (_SEARCHES_PER_GPU - 1)
        self.width = _READERS_PER_SEARCH * len(turns) + 1
        self._threads = threads
        self._free: queue.SimpleQueue[str] = queue.SimpleQueue()
        for name in turns:
            self._free.put(name)
        self._pool = ThreadPoolExecutor(self.width, "epicycle")
        self._stopped = threading.Event()
        self._tickets = itertools.count()
        self._done: dict[int, float] = {}

    @property
    def devices(self) -> Devices:
        return self

    @property
    def under_way(self) -> float:
        return min(self._done.copy().items(), default=(0, 0.0))[1]

    @contextmanager
    def lease(self) -> Iterator[tuple[Options, Report]]:
        device, ticket = self._free.get(), next(self._tickets)

        def report(done: float) -> None:
            if self._stopped.is_set():
                raise _StoppedError
            self._done[ticket] = done

        try:
            report(0)
            yield {"device": device, "threads": self._threads}, report
        finally:
            self._done.pop(ticket, None)
            self._free.put(device)

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._pool.submit(task, *arguments)

    def close(self) -> None:
        self._stopped.set()
        self._pool.shutdown(cancel_futures=True)
