"""The three pictures of a star. Users' text is never read as mathematics."""

from typing import Any

import numpy as np

from epicycle._convert import Floats
from epicycle._curves import Curves
from epicycle._grids import Grid, GridLike, shared_grid
from epicycle._methods import Method
from epicycle._plan import Plan
from epicycle._tables import printable

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv"
_MOST_BARS = 1500
_MOST_IN_LEGEND = 12
_COLUMNS = 2000
_TRIALS_AT_ONCE = 1 << 22


def bands_of(star: Curves) -> list[tuple[str, Floats, Floats, Floats | None]]:
    usable = np.isfinite(star.time) & np.isfinite(star.value)
    usable &= True if star.error is None else star.error > 0
    masks = (
        [("", usable)]
        if star.band is None
        else [
            (printable(str(name)), usable & (star.band == code))
            for code, name in enumerate(star.band_names)
        ]
    )
    return [
        (name, star.time[mask], star.value[mask], None if star.error is None else star.error[mask])
        for name, mask in masks
        if mask.any()
    ]


def _draw_points(
    axes: Any, index: int, x: Floats, y: Floats, error: Floats | None, total: int
) -> Any:
    colour = _COLOURS[index % len(_COLOURS)]
    if error is not None and total <= _MOST_BARS:
        bars = axes.vlines(x, y - error, y + error, colors=colour, linewidths=0.5, alpha=0.25)
        bars.set_rasterized(True)
    size = float(np.clip(80 / np.sqrt(total), 0.8, 3.5))
    marker = _MARKERS[index // len(_COLOURS) % len(_MARKERS)]
    (points,) = axes.plot(
        x, y, marker, color=colour, ms=size, mew=0, alpha=0.8, rasterized=total > _MOST_BARS
    )
    return points


def _frame_values(axes: Any, star: Curves, values: list[Floats]) -> None:
    """By the points, not their error bars, and with brighter upwards."""
    if values:
        low, high = min(v.min() for v in values), max(v.max() for v in values)
        margin = 0.06 * (high - low) or 1.0
        axes.set_ylim(low - margin, high + margin)
    if star.magnitudes:
        axes.invert_yaxis()
    axes.set_ylabel("magnitude" if star.magnitudes else "value")


def draw_light_curve(axes: Any, star: Curves) -> None:
    bands = bands_of(star)
    total = sum(len(time) for _, time, _, _ in bands)
    handles = [_draw_points(axes, k, *band[1:], total) for k, band in enumerate(bands)]
    _frame_values(axes, star, [value for _, _, value, _ in bands])
    system = "unknown" if star.info is None else star.info["time_system"][0].as_py()
    axes.set_xlabel("time" if system == "unknown" else system.removesuffix(" - ?"))
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.locator_params(axis="x", nbins=5)
    if star.band is not None and 0 < len(bands) <= _MOST_IN_LEGEND:
        legend = axes.legend(handles, ["-"] * len(bands), fontsize="small", ncols=3, framealpha=0.7)
        for text, handle, band in zip(
            legend.get_texts(), legend.legend_handles, bands, strict=True
        ):
            text.set(text=band[0], parse_math=False)
            handle.set_markersize(5)


def draw_fold(
    axes: Any, star: Curves, period: float, derivative: float = 0.0, *, bars: bool = True
) -> None:
    """Two cycles. Several bands are each drawn about their median, so that their shapes compare."""
    bands = bands_of(star)
    total = 2 * sum(len(time) for _, time, _, _ in bands)
    epoch = min((time.min() for _, time, _, _ in bands), default=0.0)
    drawn = []
    for k, (_, time, value, error) in enumerate(bands if np.isfinite(period) else ()):
        cycles = (time - epoch) / period
        phase = (cycles - derivative * cycles**2 / 2) % 1
        drawn.append(value - np.median(value) if len(bands) > 1 else value)
        twice = np.tile(error, 2) if bars and error is not None else None
        _draw_points(axes, k, np.r_[phase, phase + 1], np.tile(drawn[-1], 2), twice, total)
    _frame_values(axes, star, drawn)
    if len(bands) > 1:
        axes.set_ylabel(f"{axes.get_ylabel()} less the band's median")
    axes.set(xlim=(0, 2), xlabel="phase")


def thinned_periodogram(
    star: Curves, method: Method, grid: GridLike, options: dict[str, Any]
) -> tuple[Floats, Floats, Floats]:
    """For each column of a plot against log frequency: its frequency, least score and greatest.

    So no peak or dip is lost, and the memory does not grow with the grid.
    """
    grid = shared_grid(star, method, grid)
    if isinstance(grid, Grid):
        starts = range(0, grid.size, _TRIALS_AT_ONCE)
        pieces: Any = (
            Grid(grid.start + k * grid.step, grid.step, min(_TRIALS_AT_ONCE, grid.size - k))
            for k in starts
        )
        ends = (grid.start or grid.step, grid.start + grid.step * grid.size)
    else:
        listed = np.unique(grid)
        pieces, ends = [listed], (listed[listed > 0][0], listed[-1])
    edges = np.geomspace(ends[0], ends[1] * (1 + 1e-9), _COLUMNS + 1)
    where, least, most = np.full((3, _COLUMNS), np.nan)
    for piece in pieces:
        frequency = piece.frequency if isinstance(piece, Grid) else piece
        scores = Plan(method, piece, **options).periodogram(star, dtype=np.float32)
        scores = scores.reshape(-1, len(frequency))
        bounds = np.searchsorted(frequency, edges)
        filled = np.flatnonzero(np.diff(bounds))
        where[filled] = frequency[(bounds[filled] + bounds[filled + 1] - 1) // 2]
        for kept, pick in ((least, np.fmin), (most, np.fmax)):
            kept[filled] = pick(kept[filled], pick.reduceat(pick.reduce(scores), bounds[filled]))
    return where[where > 0], least[where > 0], most[where > 0]


def draw_periodogram(
    axes: Any, spectrum: tuple[Floats, Floats, Floats], method: Method, periods: Floats
) -> None:
    frequency, least, most = spectrum
    axes.plot(np.repeat(1 / frequency, 2), np.c_[least, most].ravel(), color="0.25", lw=0.6)
    for rank, period in enumerate(periods[np.isfinite(periods)]):
        axes.axvline(
            period,
            color=_COLOURS[1],
            lw=3 if rank == 0 else 1.5,
            alpha=0.2 if rank else 0.45,
            zorder=0,
        )
    axes.set(xscale="log", xlabel="period", ylabel=f"{method.name} score")
    axes.margins(x=0)
