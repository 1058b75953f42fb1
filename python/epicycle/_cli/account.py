"""What the command says on standard error about the files that it reads."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from epicycle._tables import printable

if TYPE_CHECKING:
    from epicycle._survey import RunReport
    from epicycle._survey.run import Searched

_FILES_IN_FULL = 20


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def complain(text: str) -> None:
    say(f"epicycle: {text}")


class Account:
    """Every one of the first files, and after those only the ones that are read differently."""

    def __init__(self) -> None:
        self._files = 0
        self._readings: set[tuple[str, str]] = set()

    def of_file(self, file: Searched) -> None:
        self._files += 1
        if self._files <= _FILES_IN_FULL or (file.columns, file.times) not in self._readings:
            say(f"{file.name}: {file.tally}")
            say(f"  {file.columns}; times {file.times}")
        self._readings.add((file.columns, file.times))

    def of_run(self, run: RunReport) -> None:
        from collections import Counter

        from epicycle._survey.batches import Tally

        if self._files > 1:
            total = Tally(run.curves, run.points, Counter(run.dropped), Counter(run.without_peaks))
            say(f"In all: {total}")
        if run.resumed:
            say(f"The folder held {run.resumed:,} curves already, and {run.curves:,} were added")
        if len(run.problems) > 1 or (run.problems and run.curves):
            complain(f"the results are incomplete: see the {len(run.problems):,} error(s) above")
