"""The options that `search` and `plot` share."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from epicycle._grids import AutoGrid
from epicycle._methods import KINDS


def option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, show_default=False)


def flag(name: str, text: str) -> Any:
    return Option(name, help=text)


def _column(role: str) -> Any:
    return option("COLUMN", f"The {role} column's name or number.", f"--{role}")


Files = Annotated[list[Path], Argument(metavar="FILE...", help="Files, folders or globs.")]
Methods = Annotated[
    list[str] | None,
    option(
        "NAME",
        f"{', '.join(KINDS)}; with parameters as in aov:bins=20. Repeatable. Default: auto.",
    ),
]
MinPeriod = Annotated[
    float | None, option("DAYS", "Default: half an hour, or as the cadence allows.")
]
MaxPeriod = Annotated[float | None, option("DAYS", "Default: the baseline.")]
Oversampling = Annotated[
    float | None, option("N", "Trials per peak width. Default: 5, or more for many bins.")
]
Masks = Annotated[
    list[str] | None, option("LOW:HIGH", "Frequencies to leave out, per day. Repeatable.")
]
Device = Annotated[
    str, option("D", "auto (the default), cpu, cuda or cuda:N; or several, parted by commas.")
]

Join = Annotated[bool, flag("--join", "Merge each star's curves from all the files.")]
Bands = Annotated[str | None, option("NAMES", "Keep only these bands, parted by commas.")]
KeepFlagged = Annotated[
    bool, flag("--keep-flagged", "Keep the points that the archive has flagged.")
]
KeepOutliers = Annotated[bool, flag("--keep-outliers", "Keep gross outliers.")]
TimeColumn = Annotated[str | None, _column("time")]
ValueColumn = Annotated[str | None, _column("value")]
ErrorColumn = Annotated[str | None, _column("error")]
BandColumn = Annotated[str | None, _column("band")]
IdColumn = Annotated[str | None, _column("id")]
Ra = Annotated[
    str | None,
    option("RA", "Degrees, hh:mm:ss or a column, to correct times to the barycentre.", "--ra"),
]
Dec = Annotated[str | None, option("DEC", "Degrees, dd:mm:ss or a column.", "--dec")]
TimeSystem = Annotated[
    str | None, option("SYSTEM", "What the times are, as in MJD or BJD_TDB-2457000.")
]

_READING = (
    "time",
    "value",
    "error",
    "band",
    "ra",
    "dec",
    "time_system",
    "keep_flagged",
    "keep_outliers",
)


def shared_settings(given: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `search_files`, from a command's own."""
    limits = {
        n: given[n] for n in ("min_period", "max_period", "oversampling") if given[n] is not None
    }
    # A comma starts another method, unless a parameter follows it.
    methods = [
        m for listed in given["method"] or ["auto"] for m in re.split(r",(?!\s*\w+=)", listed)
    ]
    return {name: given[name] for name in _READING} | {
        "method": methods,
        "grid": AutoGrid(**limits) if limits else None,
        "masks": given["mask"] and [_frequency_band(text) for text in given["mask"]],
        "bands": given["bands"] and given["bands"].split(","),
        "id": given["id_column"],
    }


def _frequency_band(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise ValueError(f"--mask takes two frequencies, as in 0.95:1.05, not {text!r}") from None
    return low, high
