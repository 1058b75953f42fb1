"""Pictures to check periods by. matplotlib is imported only when one is drawn."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from epicycle._convert import days, integer, scalar
from epicycle._curves import Curves, curves_of
from epicycle._methods import Auto, Method, method_of
from epicycle._peaks import Peaks
from epicycle._scope import Scope
from epicycle._search import search

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from epicycle._plots.figures import Star
    from epicycle._plots.stored import Leaders, Origin

SHEET_STARS = 24
MOST_STARS = 200

File = str | os.PathLike[str]


def plot(
    curves: Curves,
    found: Peaks | None = None,
    path: File | None = None,
    *,
    star: Any = None,
    period: float | None = None,
    **options: Any,
) -> Figure:
    """One star's light curve, periodogram and fold.

    Args:
        found: A search of these curves. Without it the star is searched with the defaults.
        path: A .png or .pdf file to save the figure in.
        star: Its id. By default the most significant.
        period: To fold at, in place of the first peak.
        options: Those of the search that shape its periodogram, such as `masks` and `thin`.
    """
    from epicycle._plots.figures import star_figure

    curves = curves_of(curves)
    target = None if path is None else picture_path(path)
    if star is not None:
        index = np.flatnonzero(curves.ids.astype(str) == str(star))[:1]
        if index.size == 0:
            raise ValueError(f"plot: no curve has the id {star!r}")
        if found is None:
            curves, index = curves[index], np.array([0])
    found = _results_for(curves, found, options)
    chosen = _star(curves, found, int(_ranking(found)[0] if star is None else index[0]))
    if period is not None:
        chosen = folded_at(chosen, period)
    return _saved(star_figure(chosen, _drawable(found.method), found.grid, options), target)


def contact_sheet(
    curves: Curves | File,
    found: Peaks | None = None,
    path: File | None = None,
    *,
    count: int = SHEET_STARS,
) -> Figure:
    """The folds of the most significant stars.

    Args:
        curves: Curves; or the .parquet file or folder of a run, whose inputs are then read again.
        found: A search of the curves. Without it they are searched with the defaults.
        path: A .png or .pdf file to save the figure in.
    """
    from epicycle._plots.figures import sheet_figure

    target, count = None if path is None else picture_path(path), checked_count(count)
    if isinstance(curves, (str, os.PathLike)):
        leaders, origin = leaders_in(Path(curves), count)
        return _saved(sheet_figure(leaders.stars(origin)), target)
    curves = curves_of(curves)
    found = _results_for(curves, found, {})
    stars = [_star(curves, found, int(index)) for index in _ranking(found)[:count]]
    return _saved(sheet_figure(stars), target)


def leaders_in(results: Path, count: int, ids: list[str] | None = None) -> tuple[Leaders, Origin]:
    from epicycle._plots.stored import Leaders, stored_results

    origin, tables = stored_results(results)
    leaders = Leaders(count, ids or ())
    for table in tables:
        leaders.consider(table)
    if missing := set(ids or ()) - {str(row["id"]) for row in leaders.rows}:
        raise ValueError(f"{results} has no star {missing.pop()!r}")
    return leaders, origin


def draw(stars: list[Star], origin: Origin, path: Path, device: str = "auto") -> None:
    """One star in full, or a sheet of several."""
    from epicycle._plots import figures

    if len(stars) > 1:
        figures.save(figures.sheet_figure(stars), path)
        return
    recipe = origin.recipe
    method = _drawable(recipe.preset or recipe.methods[0])
    options = recipe.options | {"device": device}
    figures.save(figures.star_figure(stars[0], method, recipe.grid, options), path)


def folded_at(star: Star, period: Any) -> Star:
    length = scalar(days(period, "period"), "period")
    if not 0 < length < np.inf:
        raise ValueError(f"the period must be positive, not {length}")
    return star._replace(
        periods=np.array([length]), derivative=0.0, significance=np.nan, remarks=()
    )


def picture_path(path: File) -> Path:
    if Path(path).suffix.lower() not in (".png", ".pdf"):
        raise ValueError(f"a plot is a .png or .pdf file, not {os.fspath(path)!r}")
    return Path(path)


def checked_count(count: int) -> int:
    if not 1 <= integer(count, "count") <= MOST_STARS:
        raise ValueError(f"a contact sheet has from 1 to {MOST_STARS} stars, not {count}")
    return int(count)


def _results_for(curves: Curves, found: Peaks | None, options: dict[str, Any]) -> Peaks:
    if len(curves) == 0:
        raise ValueError("there are no curves to plot")
    if found is None:
        return search(curves, "auto", **options)
    if not isinstance(found, Peaks) or not np.array_equal(found.ids, curves.ids):
        raise ValueError("found must be one method's results for these same curves")
    return found


def _ranking(found: Peaks) -> Any:
    return np.argsort(-np.nan_to_num(found.significance[:, 0], nan=-np.inf), kind="stable")


def _star(curves: Curves, found: Peaks, index: int) -> Star:
    from epicycle._plots.figures import Star, remark_on

    remarks = []
    if (
        found.relation is not None
        and found.confidence is not None
        and found.significant is not None
    ):
        verdicts = zip(
            found.relation[index], found.confidence[index], found.significant[index], strict=True
        )
        remarks = [remark_on(*verdict) for verdict in verdicts if verdict[0]]
    return Star(
        curves[index],
        found.period[index],
        found.period_derivative[index, 0],
        found.significance[index, 0],
        remarks,
    )


def _drawable(method: Method) -> Method:
    """A choice has no periodogram of its own. SCoPe's score is AOV's."""
    if isinstance(method, (Scope, Auto)):
        return method_of("ls" if isinstance(method, Auto) else "aov:bins=20")
    return method


def _saved(figure: Figure, path: Path | None) -> Figure:
    from epicycle._plots.figures import save

    if path is not None:
        save(figure, path)
    return figure
