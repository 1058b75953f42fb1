"""`epicycle plot`."""

import sys
from pathlib import Path
from typing import Any

import click

from epicycle import _plots
from epicycle._cli import options as shared
from epicycle._cli.account import Account, complain, say
from epicycle._cli.options import PATH, option
from epicycle._progress import progress_bar
from epicycle._reading.inputs import files_in
from epicycle._survey import Arrangements, carry_out


@click.command(short_help="Draw a star, or a sheet of the most significant.")
@shared.files_argument
@option(
    "-o --output out", "FILE", "A .png or .pdf. Default: the first FILE's name with .png.", PATH
)
@option("--star", "ID", "Only this star. Repeatable.", multiple=True)
@option("--period", "DAYS", "Fold at this, not at the best period.", float)
@option(
    "--count",
    "N",
    f"Stars on a contact sheet. Default: {_plots.SHEET_STARS}.",
    int,
    default=_plots.SHEET_STARS,
)
@shared.searching_options
@shared.reading_options
@shared.device_option
def plot(
    files: tuple[Path, ...],
    out: Path | None,
    star: tuple[str, ...],
    period: float | None,
    count: int,
    join: bool,
    device: str,
    **settings: Any,
) -> None:
    """Draw a star's light curve, periodogram and fold, or a sheet of the most significant.

    Give light curves, or a run's .parquet file or folder.
    """
    from epicycle._plots.stored import Leaders, Origin, are_results
    from epicycle._survey.recipe import Recipe
    from epicycle._survey.results import writable
    from epicycle._survey.run import Watcher

    recipe = Recipe.of(peaks=1, **shared.recipe_settings(**settings))
    count = _plots.checked_count(count)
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
        leaders, origin = _plots.leaders_in(files[0], count, list(star))
    else:
        leaders, origin = Leaders(count, star), Origin(recipe, join, Path())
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
