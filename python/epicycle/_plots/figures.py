"""Whole figures: one star, and a sheet of many."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from epicycle._convert import Floats
from epicycle._curves import Curves
from epicycle._grids import GridLike
from epicycle._methods import Method
from epicycle._plots import panels
from epicycle._tables import printable

_DOTS_PER_INCH = 130
_MOST_FOLDS = 3
_SHEET_COLUMNS = 4
_LONGEST_NAME = 34


class Star(NamedTuple):
    """A curve, and what a search made of it."""

    curve: Curves
    periods: Floats
    derivative: float = 0.0
    significance: float = math.nan
    remarks: Sequence[str] = ()
    """For each period, if they were chosen among rivals."""

    @property
    def name(self) -> str:
        name = printable(str(self.curve.ids[0]))
        return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"

    @property
    def verdict(self) -> str:
        if not np.isfinite(self.periods[0]):
            return "no period"
        if self.remarks:
            return f"period {self.periods[0]:.7g}, {self.remarks[0]}"
        known = np.isfinite(self.significance)
        return f"period {self.periods[0]:.7g}" + f", significance {self.significance:.0f}" * bool(
            known
        )


def remark_on(relation: str, confidence: float, significant: bool) -> str:
    standing = f"confidence {confidence:.2f}" if significant else "not significant"
    return standing if relation == "best" else f"{relation}, {standing}"


def star_figure(star: Star, method: Method, grid: GridLike, options: dict[str, Any]) -> Figure:
    figure = Figure((10, 6.4), _DOTS_PER_INCH, layout="constrained")
    folds = max(1, min(len(star.remarks), _MOST_FOLDS))
    rows = [["curve"] * folds + ["spectrum"] * folds, [f"fold {k // 2}" for k in range(2 * folds)]]
    axes = figure.subplot_mosaic(rows, height_ratios=(4, 5))  # type: ignore[arg-type]
    figure.suptitle(f"{star.name}: {star.verdict}", parse_math=False)
    panels.draw_light_curve(axes["curve"], star.curve)
    for k in range(folds):
        fold = axes[f"fold {k}"]
        panels.draw_fold(fold, star.curve, star.periods[k], star.derivative)
        if folds > 1:
            fold.set_title(f"{star.periods[k]:.7g}: {star.remarks[k]}", fontsize="medium")
        if k > 0:
            fold.set(ylabel="", yticklabels=[])
    if (
        np.isfinite(star.periods[0])
        and sum(len(band[1]) for band in panels.bands_of(star.curve)) > 3
    ):
        spectrum = panels.thinned_periodogram(star.curve, method, grid, options)
        panels.draw_periodogram(axes["spectrum"], spectrum, method, star.periods)
    return figure


def sheet_figure(stars: Sequence[Star]) -> Figure:
    columns = min(_SHEET_COLUMNS, len(stars))
    rows = math.ceil(len(stars) / columns)
    figure = Figure((3.2 * columns, 2.3 * rows), _DOTS_PER_INCH, layout="constrained")
    for place, star in enumerate(stars, 1):
        axes = figure.add_subplot(rows, columns, place)
        panels.draw_fold(axes, star.curve, star.periods[0], star.derivative, bars=False)
        axes.set_title(f"{star.name}\n{star.verdict}", fontsize="small", parse_math=False)
        axes.set(
            xlabel="phase" if place > len(stars) - columns else "", ylabel="", xticks=(0, 1, 2)
        )
        axes.tick_params(labelsize="x-small")
    return figure


def save(figure: Figure, path: Path) -> None:
    import warnings

    from epicycle._survey.results import replacing

    with replacing(path.resolve()) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The picture shows that itself.
        figure.savefig(file, format=path.suffix[1:].lower())
