"""How often the first period is the published one, and how often noise passes for a period.

python benchmarks/recovery.py FOLDER [development|held-out|all] [METHOD]

FOLDER has one for each collection, with lightcurves.parquet and periods.csv (id, period, type).
In the order of their ids as text, the first, third and so on are the development half.
"""

import itertools
import sys
from pathlib import Path

import epicycle as ep
import numpy as np
import pandas as pd

RULE = ep.AutoGrid(min_period=0.05, max_period=1000)
HIGH_CONFIDENCE = 0.9
HALVES = {"development": slice(0, None, 2), "held-out": slice(1, None, 2), "all": slice(None)}


def stars_in(folder: Path, half: str) -> tuple[ep.Curves, pd.DataFrame]:
    published = pd.read_csv(folder / "periods.csv", dtype={"id": str}).sort_values("id")[
        HALVES[half]
    ]
    curves = ep.read(folder / "lightcurves.parquet")
    places = pd.Index(curves.ids.astype(str)).get_indexer(published["id"])
    return curves[places], published.assign(collection=folder.name)


def judged(curves: ep.Curves, published: pd.DataFrame, method: str) -> pd.DataFrame:
    """Right is within one peak width and 5%. Aliases, halves and doubles are wrong."""
    found = ep.search(curves, method, RULE)
    baseline = np.array([np.ptp(times) for times in np.split(curves.time, curves.offsets[1:-1])])
    frequency = 1 / published["period"].to_numpy()
    right = (
        np.abs(found.frequency - frequency[:, None])
        < np.minimum(1 / baseline, 0.05 * frequency)[:, None]
    )
    confidence = np.nan if found.confidence is None else found.confidence[:, 0]
    return published.assign(
        right=right[:, 0], in_five=right.any(axis=1), confident=confidence >= HIGH_CONFIDENCE
    )


def noise_on(curves: ep.Curves, seed: int = 0) -> ep.Curves:
    """The same times and errors. The noise is a third to three times those, with 2% of outliers."""
    rng = np.random.default_rng(seed)
    count = len(curves.time)
    misstated = np.repeat(3 ** rng.uniform(-1, 1, len(curves)), curves.lengths)
    pulls = rng.standard_normal(count) * np.where(rng.random(count) < 0.02, 10, 1)
    values = 17 + misstated * curves.error * pulls
    return ep.Curves.from_offsets(curves.offsets, curves.time, values, curves.error, curves.band)


def wandering_on(curves: ep.Curves, seed: int = 0) -> ep.Curves:
    """The same times and errors, with a random walk of three times the usual error."""
    rng = np.random.default_rng(seed)
    values = 17 + curves.error * rng.standard_normal(len(curves.time))
    for begin, end in itertools.pairwise(curves.offsets):
        order = begin + np.argsort(curves.time[begin:end])
        steps = np.diff(curves.time[order], prepend=curves.time[order[0]])
        walk = np.cumsum(np.sqrt(steps) * rng.standard_normal(len(order)))
        values[order] += 3 * np.median(curves.error[order]) * walk / walk.std()
    return ep.Curves.from_offsets(curves.offsets, curves.time, values, curves.error, curves.band)


def summary(stars: pd.DataFrame) -> pd.Series:
    shares = {
        "right": stars["right"].mean(),
        "among five": stars["in_five"].mean(),
        "confident": stars["confident"].mean(),
        "right if confident": stars["right"][stars["confident"]].mean(),
    }
    return pd.Series({"stars": len(stars)} | {name: 100 * share for name, share in shares.items()})


def main(data: str, half: str = "held-out", method: str = "auto") -> None:
    collections = [stars_in(folder, half) for folder in sorted(Path(data).iterdir())]
    stars = pd.concat(judged(*collection, method) for collection in collections)
    table = stars.groupby("collection").apply(summary)
    table.loc["mean of the collections"] = table.mean()
    table.loc["all the stars"] = summary(stars)
    print(table.round(1).to_string())
    print(stars.groupby(["collection", "type"]).apply(summary).round().to_string())
    for null in (noise_on, wandering_on) if method == "auto" else ():
        found = [ep.search(null(curves), method, RULE) for curves, _ in collections]
        significant = np.concatenate([each.significant[:, 0] for each in found])
        confident = np.concatenate([each.confidence[:, 0] >= HIGH_CONFIDENCE for each in found])
        print(
            f"{null.__name__} {significant.size} curves: {significant.sum()} are called"
            f" significant, and {confident.sum()} get a high confidence"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
