"""Real stars, against the periods that their surveys published."""

import csv

import epicycle as ep
import numpy as np
import pytest


def test_one_cepheid(data, device):
    found = ep.search(ep.read(data / "formats" / "OGLE-LMC-CEP-0005.dat"), device=device)
    assert found.period[0, 0] == pytest.approx(5.612, abs=5e-4)


@pytest.mark.parametrize("bands", ["I", None])
def test_every_ogle_cepheid(data, device, bands):
    folder = data / "collections" / "ogle4_lmc_cepheids"
    with (folder / "periods.csv").open() as file:
        published = {row["id"]: float(row["period"]) for row in csv.DictReader(file)}
    curves = ep.read(folder / "lightcurves.parquet", bands=bands)
    found = ep.search(curves, "ls", device=device)
    frequency = np.array([1 / published[name] for name in found.ids])
    width = np.array([1 / np.ptp(t) for t in np.split(curves.time, curves.offsets[1:-1])])
    assert len(found) == 294
    assert np.all(np.abs(found.frequency[:, 0] - frequency) < np.minimum(width, 0.05 * frequency))
