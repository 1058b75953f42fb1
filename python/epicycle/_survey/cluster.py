"""A run's workers on a Dask cluster."""

from __future__ import annotations

import functools
import itertools
import os
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from epicycle._options import Options
from epicycle._system import system_info

_RECOUNT_SECONDS = 5.0
_claims: list[socket.socket] = []


def execution_here(device: str, threads: int | None) -> Options:
    """For a Dask task: its worker's own GPU, or one core, since Dask runs a task on each."""
    if device in ("auto", "cuda") and system_info().gpus:
        device = f"cuda:{_own_gpu()}"
    on_cpu = device == "cpu" or not system_info().gpus
    return {"device": device, "threads": threads or (1 if on_cpu else None)}


@functools.cache
def _own_gpu() -> int:
    """The first that the fewest of this machine's workers have claimed.

    A claim is a name in Linux's abstract socket namespace, which nothing listens on and which
    lapses when its process dies. So a restarted worker gets the GPU that was left free.
    """
    indices = [gpu.device_index for gpu in system_info().gpus]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    claim = socket.socket(socket.AF_UNIX)
    _claims.append(claim)
    for sharers, index in itertools.product(range(256), indices):
        physical = visible[index] if visible[0] else index
        try:
            claim.bind(f"\0epicycle/{os.getuid()}/{physical}/{sharers}")
        except OSError:
            continue
        return index
    return indices[0]


@dataclass(frozen=True)
class _WorkersDevice:
    device: str
    threads: int | None

    @contextmanager
    def lease(self) -> Iterator[tuple[Options, None]]:
        yield execution_here(self.device, self.threads), None


class ClusterWorkers:
    """They must see the input files at the same paths. Results come back to be written here."""

    under_way = 0.0

    def __init__(self, scheduler: Any, device: Any, threads: int | None) -> None:
        try:
            import dask
            from distributed import Client
        except ImportError:
            raise ValueError("a scheduler needs Dask: pip install 'epicycle[dask]'") from None
        if not isinstance(device, str) or "," in device:
            raise ValueError("on a cluster each worker takes one device: auto, cpu or cuda")
        self._owned = not isinstance(scheduler, Client)
        self._client = Client(scheduler, set_as_default=False) if self._owned else scheduler
        # A batch of a small file travels with its task, on purpose.
        self._quietly = functools.partial(
            dask.config.set, {"distributed.admin.large-graph-warning-threshold": "1GB"}
        )
        self._executor = self._client.get_executor(pure=False)
        self._counted = (-_RECOUNT_SECONDS, 0)
        self.devices = _WorkersDevice(device, threads)

    @property
    def width(self) -> int:
        if time.monotonic() - self._counted[0] > _RECOUNT_SECONDS:  # Workers come and go.
            self._counted = (time.monotonic(), sum(self._client.nthreads().values()))
        return 2 * self._counted[1] + 2

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with self._quietly():
            return self._executor.submit(_call, functools.partial(task, *arguments))  # type: ignore[no-any-return]

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        if self._owned:
            self._client.close()


def _call(task: Callable[[], Any]) -> Any:
    """Keeps Dask from searching the arguments for tasks of its own."""
    return task()
