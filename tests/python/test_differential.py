"""Random curves, grids, statistics and engines, against exhaustive float64 scans on the CPU.

EPICYCLE_CASES sets how many. A case follows from its seed alone, so a failure can be replayed.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import epicycle as ep
import numpy as np

CASES = int(os.environ.get("EPICYCLE_CASES", "1000"))
TOLERANCE = 1e-8
LOWEST_IS_BEST = (ep.PDM, ep.ConditionalEntropy)


def any_curve(rng):
    points = int(6 * 60 ** rng.random())
    t = [
        rng.uniform(0, 200, points),
        rng.integers(200, size=points) + rng.normal(0, 0.02, points),
        np.arange(points) * 200 / points,
        rng.uniform(0, 2, points) + 200 * (np.arange(points) % 2),
    ][rng.integers(4)]
    dy = 10 ** rng.uniform(0, rng.choice([0, 1, 3]), points)
    phase = t * rng.uniform(0, 5) % 1
    shape = [np.sin(2 * np.pi * phase), phase, phase < 0.1][rng.integers(3)]
    y = dy * rng.standard_t(rng.choice([2, 100]), points) + rng.choice([0, 3, 300]) * shape
    band = rng.integers(rng.choice([1, 1, 2, 4]), size=points)
    return ep.Curves(t + rng.choice([0, 2458000]), y + 5 * band, dy, band)


def any_method(rng):
    bins, levels, overlap = (int(rng.integers(2, most)) for most in (30, 12, 4))
    overlap = min(overlap - 1, bins - 1)
    methods = [
        ep.LombScargle(),
        ep.LombScargle(fit_mean=False),
        ep.LombScargle(nterms=int(rng.integers(2, 5))),
        ep.LombScargle(bands="independent"),
        ep.FlexibleMultiband(),
        ep.MultiHarmonic(int(rng.integers(1, 4))),
        ep.Window(),
        ep.AOV(bins, overlap),
        ep.PDM(bins, overlap),
        ep.FPW(bins, overlap),
        ep.ConditionalEntropy(bins, levels, overlap),
        ep.MatchedFilter(bins + 2),
        ep.Viterbi(bins // 3 + 2, levels + 2),
        ep.BLS(bins=bins),
        ep.BLS(),
        ep.BLS([0.05, 0.2], "likelihood", 2),
    ]
    return methods[rng.integers(len(methods))]


def any_grid(rng):
    step = 1 / (200 * 0.4 * 50 ** rng.random())
    grid = ep.Grid(
        rng.choice([0.01, 0.9, 40]) + rng.random() * step, step, int(4000 ** rng.random())
    )
    return np.sort(rng.uniform(0.01, 9, grid.size)) if rng.random() < 0.1 else grid


def miss_in(seed, device):
    """How far the best trial beats the first peak; None if there is nothing to search."""
    rng = np.random.default_rng(seed)
    curves, method, grid = any_curve(rng), any_method(rng), any_grid(rng)
    options = {}
    if rng.random() < 0.2:
        options["masks"] = [(0.95, 1.05), (40.1, 40.5)]
    if rng.random() < 0.1 and not isinstance(method, ep.BLS):
        options["period_derivatives"] = [0, 1e-8]
    engine = ["auto", "direct", "nufft", "winding"][
        rng.integers(4 if isinstance(grid, ep.Grid) else 2)
    ]
    found = ep.search(
        curves, method, grid, int(rng.integers(1, 9)), engine=engine, device=device, **options
    )
    if found.status[0] == "too few points":
        return None
    scan = ep.periodogram(curves, method, grid, engine="direct", device="cpu", threads=1, **options)
    if np.isnan(scan).all():
        return None
    sign = -1 if isinstance(method, LOWEST_IS_BEST) else 1
    best = np.nanmax(sign * scan)
    if found.status[0] == "no peak":
        return np.ptp(scan[np.isfinite(scan)])
    score, scale = sign * found.score[0, 0], max(abs(best), 1)
    if best - score > TOLERANCE * scale:
        # Devices round a nearly singular fit differently. That is no miss if the trial is the same.
        trials = grid.frequency if isinstance(grid, ep.Grid) else grid
        chosen = np.abs(trials / found.frequency[0, 0] - 1) < 1e-14
        if best in sign * scan[..., chosen] and best - score < 100 * TOLERANCE * scale:
            return 0
    return (best - score) / scale


def test_no_search_misses_the_best_trial(device):
    with ThreadPoolExecutor(ep.system_info().threads) as pool:
        misses = list(pool.map(miss_in, range(CASES), [device] * CASES))
    assert misses.count(None) < CASES / 4
    assert {seed: miss for seed, miss in enumerate(misses) if not (miss or 0) < TOLERANCE} == {}


def fault_in_choice(seed, device):
    """What is wrong with the answer of `auto`, which has no exhaustive scan to be held to."""
    rng = np.random.default_rng(seed)
    curves, grid = any_curve(rng), any_grid(rng)
    if rng.random() < 0.3:  # From well under one cycle in the baseline.
        grid = ep.Grid(10 ** rng.uniform(-5, -2), 1e-4, int(3000 ** rng.random()))
    masks = [(0.95, 1.05), (40.1, 40.5)] * (rng.random() < 0.2)
    found = ep.search(curves, ep.Auto(int(rng.integers(1, 3))), grid, masks=masks, device=device)
    there = np.isfinite(found.frequency[0])
    frequency, confidence = found.frequency[0, there], found.confidence[0, there]
    trials = grid.frequency if isinstance(grid, ep.Grid) else grid
    faults = {
        "status": there[0] != (found.status[0] == "ok"),
        "range": np.any((frequency < trials[0]) | (frequency > trials[-1])),
        "mask": any(np.any((low <= frequency) & (frequency <= high)) for low, high in masks),
        "confidence": not np.all((confidence >= 0) & (confidence <= 1)),
        "score": not np.isfinite(found.score[0, there]).all(),
    }
    return [name for name, fault in faults.items() if fault]


def test_auto_answers_every_case_within_its_range(device):
    with ThreadPoolExecutor(ep.system_info().threads) as pool:
        faults = pool.map(fault_in_choice, range(CASES), [device] * CASES)
    assert {seed: fault for seed, fault in enumerate(faults) if fault} == {}
