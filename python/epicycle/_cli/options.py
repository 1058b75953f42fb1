"""The options that `search` and `plot` share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from epicycle._grids import AutoGrid
from epicycle._methods import KINDS

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(readable=False, path_type=Path)
"""Unchecked, since a file that cannot be read must not stop the others."""


def option(
    names: str, metavar: str, text: str, kind: Any = str, **details: Any
) -> Callable[[Command], Command]:
    return click.option(*names.split(), metavar=metavar, help=text, type=kind, **details)


def _flag(name: str, text: str) -> Callable[[Command], Command]:
    return click.option(name, is_flag=True, help=text)


def _together(*options: Any) -> Callable[[Command], Command]:
    def add_to(command: Command) -> Command:
        for each in reversed(options):
            command = each(command)
        return command

    return add_to


files_argument = click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH)

searching_options = _together(
    option(
        "--method",
        "NAME",
        f"{', '.join(KINDS)}; with parameters as in aov:bins=20. Repeatable. Default: auto.",
        multiple=True,
    ),
    option("--min-period", "DAYS", "Default: half an hour, or as the cadence allows.", float),
    option("--max-period", "DAYS", "Default: the baseline.", float),
    option(
        "--oversampling", "N", "Trials per peak width. Default: 5, or more for many bins.", float
    ),
    option("--mask", "LOW:HIGH", "Frequencies to leave out, per day. Repeatable.", multiple=True),
)

reading_options = _together(
    _flag("--join", "Merge each star's curves from all the files."),
    option("--bands", "NAMES", "Keep only these bands, parted by commas."),
    _flag("--keep-flagged", "Keep the points that the archive has flagged."),
    _flag("--keep-outliers", "Keep gross outliers."),
    *(
        option(f"--{role}", "COLUMN", f"The {role} column's name or number.")
        for role in ("time", "value", "error", "band", "id")
    ),
    option("--ra", "RA", "Degrees, hh:mm:ss or a column, to correct times to the barycentre."),
    option("--dec", "DEC", "Degrees, dd:mm:ss or a column."),
    option("--time-system", "SYSTEM", "What the times are, as in MJD or BJD_TDB-2457000."),
)

device_option = option(
    "--device",
    "D",
    "auto (the default), cpu, cuda or cuda:N; or several, parted by commas.",
    default="auto",
)


def recipe_settings(
    method: tuple[str, ...], mask: tuple[str, ...], bands: str | None, **others: Any
) -> dict[str, Any]:
    """The arguments of a `Recipe`, from the options of those names."""
    limits = {name: others.pop(name) for name in ("min_period", "max_period", "oversampling")}
    given = {name: limit for name, limit in limits.items() if limit is not None}
    return others | {
        # A comma starts another method, unless a parameter follows it.
        "method": [m for listed in method or ["auto"] for m in re.split(r",(?!\s*\w+=)", listed)],
        "grid": AutoGrid(**given) if given else None,
        "masks": [_frequency_band(text) for text in mask] or None,
        "bands": bands and bands.split(","),
    }


def _frequency_band(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise ValueError(f"--mask takes two frequencies, as in 0.95:1.05, not {text!r}") from None
    return low, high
