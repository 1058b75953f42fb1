"""`epicycle search`."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from epicycle import _plots
from epicycle._cli import options as shared
from epicycle._cli.account import Account, complain
from epicycle._cli.options import PATH, option
from epicycle._cli.table import print_table
from epicycle._plan import PEAKS
from epicycle._progress import progress_bar
from epicycle._reading.inputs import files_in
from epicycle._scope import PRESETS
from epicycle._survey import Arrangements, carry_out, is_folder


@click.command(short_help="Find the best periods of every light curve.")
@shared.files_argument
@option(
    "-o --output out",
    "OUT",
    "A .csv or .parquet file, - for standard output, or FOLDER/ for a run that can resume.",
)
@option("--plot", "FILE", "Draw the star, or the most significant, in a .png or .pdf.", PATH)
@shared.searching_options
@option("--peaks", "K", f"Peaks for each curve, up to 100. Default: {PEAKS}.", int, default=PEAKS)
@option("--pdot", "DP/DT", "A period derivative to try. Repeatable.", float, multiple=True)
@option("--thin", "DAYS", "Keep only points at least this far apart.", float)
@option("--significance", "KIND", "mean (the default) or median.")
@option("--preset", "NAME", f"{' or '.join(PRESETS)}, in place of the search options above.")
@option("--fourier", "N", "Add a fit of up to N harmonics at each first peak.", int)
@option("--keep", "COLUMNS", "Columns for the results to carry, parted by commas.", multiple=True)
@shared.reading_options
@shared.device_option
@option("--threads", "N", "Default: every core.", int)
@option("--part-size", "N", "Curves in each part of a folder. Default: a minute's worth.", int)
@option("--shard", "I/N", "Do only this share of the work, into a shared folder.")
@option("--scheduler", "ADDRESS", "Run on this Dask cluster.")
def search(
    files: tuple[Path, ...],
    out: str | None,
    plot: Path | None,
    pdot: tuple[float, ...],
    keep: tuple[str, ...],
    join: bool,
    device: str,
    threads: int | None,
    part_size: int | None,
    shard: str | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Find the best periods of every light curve in the files, folders or globs."""
    from epicycle._survey.recipe import Recipe
    from epicycle._survey.results import writable
    from epicycle._survey.run import Watcher

    # Whatever can be wrong with the arguments is found before the work, not after it.
    recipe = Recipe.of(
        period_derivatives=list(pdot) or None,
        keep=[name for listed in keep for name in listed.split(",")] or None,
        **shared.recipe_settings(**settings),
    )
    inputs, account = files_in(files), Account()
    watcher = Watcher(searched=account.of_file, problem=complain)
    if plot is not None:
        from epicycle._plots.stored import Leaders, Origin

        if is_folder(out) and plot.resolve().is_relative_to(Path(str(out)).resolve()):
            raise ValueError(f"{plot} would keep readers from opening {out}; save it elsewhere")
        writable(_plots.picture_path(plot), inputs)
        leaders = Leaders(_plots.SHEET_STARS)
        watcher.results = leaders.consider

    how = Arrangements(out, part_size, _shard_in(shard), scheduler, device, threads)
    with progress_bar("Searching") as watcher.progress:
        run = carry_out(inputs, recipe, how, watcher, join=join)
    account.of_run(run)
    if run.table is not None:
        print_table(run.table)
    if plot is not None and run.curves + run.resumed:
        if run.resumed:
            leaders, _ = _plots.leaders_in(Path(str(out)), _plots.SHEET_STARS)
        origin = Origin(recipe, join, Path())
        _plots.draw(
            leaders.stars(origin), origin, plot, "cpu" if scheduler else device.split(",")[0]
        )
    if run.problems:
        sys.exit(1)


def _shard_in(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if numbers := re.fullmatch(r"(\d+)/(\d+)", text):
        return int(numbers[1]), int(numbers[2])
    raise ValueError(f"--shard takes two numbers, as in 3/16, not {text!r}")
