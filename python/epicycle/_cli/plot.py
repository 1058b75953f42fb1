"""`epicycle plot`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from epicycle import _plots
from epicycle._cli import options as shared
from epicycle._cli.account import Account, complain, say
from epicycle._cli.options import option
from epicycle._progress import progress_bar
from epicycle._reading.inputs import files_in
from epicycle._survey import Arrangements, carry_out


def plot(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Light curves, or a run's .parquet file or folder."),
    ],
    out: Annotated[
        Path | None,
        option(
            "FILE", "A .png or .pdf. Default: the first FILE's name with .png.", "-o", "--output"
        ),
    ] = None,
    star: Annotated[list[str] | None, option("ID", "Only this star. Repeatable.")] = None,
    period: Annotated[float | None, option("DAYS", "Fold at this, not at the best period.")] = None,
    count: Annotated[
        int, option("N", f"Stars on a contact sheet. Default: {_plots.SHEET_STARS}.")
    ] = _plots.SHEET_STARS,
    method: shared.Methods = None,
    min_period: shared.MinPeriod = None,
    max_period: shared.MaxPeriod = None,
    oversampling: shared.Oversampling = None,
    mask: shared.Masks = None,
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
) -> None:
    """Draw a star's light curve, periodogram and fold, or a sheet of the most significant."""
    settings = shared.shared_settings(locals())

    from epicycle._plots.stored import Leaders, Origin, are_results
    from epicycle._survey.recipe import Recipe
    from epicycle._survey.results import writable
    from epicycle._survey.run import Watcher

    recipe, count = Recipe.of(peaks=1, **settings), _plots.checked_count(count)
    stored = len(files) == 1 and are_results(files[0])
    inputs = files if stored else files_in(files)
    target = _plots.picture_path(out or f"{files[0].resolve().stem}.png")
    writable(target, inputs)
    problems = []
    if stored:
        if join or recipe.record() != Recipe.of(peaks=1).record():
            raise ValueError(
                f"{files[0]} records how it was read and searched; leave those options out"
            )
        leaders, origin = _plots.leaders_in(files[0], count, star)
    else:
        leaders, origin = Leaders(count, star or ()), Origin(recipe, join, Path())
        watcher = Watcher(searched=Account().of_file, problem=complain, results=leaders.consider)
        with progress_bar("Searching") as watcher.progress:
            problems = carry_out(
                inputs, recipe, Arrangements(device=device), watcher, join=join
            ).problems
    stars = leaders.stars(origin)
    if not stars and not problems:
        raise ValueError(f"there is no star {(star or [''])[0]!r}")
    if stars:
        folded = stars if period is None else [_plots.folded_at(each, period) for each in stars]
        _plots.draw(folded, origin, target, device.split(",")[0])
        say(f"Saved {target}")
    if problems:
        sys.exit(1)
