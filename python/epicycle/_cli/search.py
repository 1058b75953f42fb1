"""`epicycle search`."""

import re
import sys
from pathlib import Path
from typing import Annotated

from epicycle import _plots
from epicycle._cli import options as shared
from epicycle._cli.account import Account, complain
from epicycle._cli.options import option
from epicycle._cli.table import print_table
from epicycle._progress import progress_bar
from epicycle._reading.inputs import files_in
from epicycle._scope import PRESETS
from epicycle._survey import Arrangements, carry_out, is_folder


def search(
    files: shared.Files,
    out: Annotated[
        str | None,
        option(
            "OUT",
            "A .csv or .parquet file, - for standard output, or FOLDER/ for a run that can resume.",
            "-o",
            "--output",
        ),
    ] = None,
    plot: Annotated[
        Path | None, option("FILE", "Draw the star, or the most significant, in a .png or .pdf.")
    ] = None,
    method: shared.Methods = None,
    min_period: shared.MinPeriod = None,
    max_period: shared.MaxPeriod = None,
    oversampling: shared.Oversampling = None,
    mask: shared.Masks = None,
    peaks: Annotated[int, option("K", "Peaks for each curve, up to 100. Default: 5.")] = 5,
    pdot: Annotated[
        list[float] | None, option("DP/DT", "A period derivative to try. Repeatable.")
    ] = None,
    thin: Annotated[
        float | None, option("DAYS", "Keep only points at least this far apart.")
    ] = None,
    significance: Annotated[str | None, option("KIND", "mean (the default) or median.")] = None,
    preset: Annotated[
        str | None, option("NAME", f"{' or '.join(PRESETS)}, in place of the search options above.")
    ] = None,
    fourier: Annotated[
        int | None, option("N", "Add a fit of up to N harmonics at each first peak.")
    ] = None,
    keep: Annotated[
        list[str] | None, option("COLUMNS", "Columns for the results to carry, parted by commas.")
    ] = None,
    join: shared.Join = False,
    bands: shared.Bands = None,
    keep_flagged: shared.KeepFlagged = False,
    keep_outliers: shared.KeepOutliers = False,
    time: shared.TimeColumn = None,
    value: shared.ValueColumn = None,
    error: shared.ErrorColumn = None,
    band: shared.BandColumn = None,
    id_column: shared.IdColumn = None,
    ra: shared.Ra = None,
    dec: shared.Dec = None,
    time_system: shared.TimeSystem = None,
    device: shared.Device = "auto",
    threads: Annotated[int | None, option("N", "Default: every core.")] = None,
    part_size: Annotated[
        int | None, option("N", "Curves in each part of a folder. Default: a minute's worth.")
    ] = None,
    shard: Annotated[
        str | None, option("I/N", "Do only this share of the work, into a shared folder.")
    ] = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Run on this Dask cluster.")] = None,
) -> None:
    """Find the best periods of every light curve in the files."""
    settings = shared.shared_settings(locals())

    from epicycle._survey.recipe import Recipe
    from epicycle._survey.results import writable
    from epicycle._survey.run import Watcher

    # Whatever can be wrong with the arguments is found before the work, not after it.
    recipe = Recipe.of(
        peaks=peaks,
        preset=preset,
        fourier=fourier,
        period_derivatives=pdot,
        thin=thin,
        significance=significance,
        keep=keep and [name for listed in keep for name in listed.split(",")],
        **settings,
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
