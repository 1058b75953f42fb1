"""A progress bar that appears only once work has turned out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

Report = Callable[[float], object]

_PATIENCE = 0.7  # Seconds.


def reporter(progress: bool | Report) -> AbstractContextManager[Report | None]:
    """For a `progress` argument: a function, or whether to show a bar."""
    if callable(progress):
        return nullcontext(progress)
    return progress_bar("Searching") if progress else nullcontext()


@contextmanager
def progress_bar(description: str) -> Iterator[Report]:
    """Yields a function to call with the share of the work done. Draws on standard error."""
    started = time.monotonic()
    draw: Report | None = None

    def report(done: float) -> None:
        nonlocal draw
        if draw is None and time.monotonic() - started > _PATIENCE:
            draw = stack.enter_context(_rich_bar(description))
        if draw is not None:
            draw(done)

    with ExitStack() as stack:
        yield report


@contextmanager
def _rich_bar(description: str) -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(file=sys.stderr)
    visible = console.is_terminal or console.is_jupyter
    with Progress(
        console=console, transient=True, disable=not visible, redirect_stdout=False
    ) as bar:
        task = bar.add_task(description, total=1)
        yield lambda done: bar.update(task, completed=done)
