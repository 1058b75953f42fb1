"""A real Dask cluster on loopback, and a real HATS catalogue."""

import os
import signal
import subprocess
import time

import epicycle as ep
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from support import COMMAND, long_table, stars

distributed = pytest.importorskip("distributed")

CURVES = stars(100)


@pytest.fixture(scope="module")
def client():
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster) as connected:
        yield connected


def test_a_run_outlives_a_killed_worker(client, tmp_path, device):
    pq.write_table(long_table(CURVES), tmp_path / "field.parquet")
    shortest = 1e-3 if device == "cpu" else 1e-5
    arguments = [
        "search",
        "--method=ls",
        "field.parquet",
        "-o",
        "out/",
        "--part-size",
        "2",
        "--min-period",
        str(shortest),
    ]
    arguments += ["--scheduler", client.scheduler.address, "--device", device]
    victim = next(iter(client.run(os.getpid).values()))
    with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path) as process:
        while len(list(tmp_path.glob("out/part-*"))) < 2:
            assert process.poll() is None
            time.sleep(0.005)
        os.kill(victim, signal.SIGKILL)
        assert len(list(tmp_path.glob("out/part-*"))) < 50
    assert process.returncode == 0
    firsts = pd.read_parquet(tmp_path / "out").query("rank == 1")
    assert firsts["id"].tolist() == list(range(100))
    expected = ep.search(CURVES, "ls", ep.AutoGrid(shortest), device=device)
    np.testing.assert_array_equal(firsts["period"], expected.period[:, 0])


def test_workers_stream_a_large_file_themselves(client, tmp_path):
    curves = ep.simulate.survey(40, 20_000, 30_000, baseline=50).curves()
    pq.write_table(long_table(curves), tmp_path / "large.parquet", row_group_size=100_000)
    (tmp_path / "junk.csv").write_text("nothing")
    grid = ep.Grid(0.1, 0.01, 100)
    report = ep.search_files(tmp_path, "ls", grid, 1, scheduler=client, device="cpu")
    assert ["junk.csv" in problem for problem in report.problems] == [True]
    np.testing.assert_array_equal(
        report.table["period"], ep.search(curves, "ls", grid, 1, device="cpu").period[:, 0]
    )


def test_an_lsdb_catalogue(client, tmp_path):
    lsdb, nested = pytest.importorskip("lsdb"), pytest.importorskip("nested_pandas")
    rng = np.random.default_rng(0)
    objects = pd.DataFrame(
        {"id": range(100), "ra": rng.uniform(0, 90, 100), "dec": rng.uniform(0, 40, 100)}
    )
    points = long_table(CURVES).to_pandas().set_index("id").rename(columns={"time": "hjd"})
    frame = nested.NestedFrame(objects).join_nested(points, "lc")
    lsdb.from_dataframe(frame, partition_rows=40, margin_threshold=3600).write_catalog(
        tmp_path / "stars", catalog_name="stars"
    )
    catalogue = lsdb.open_catalog(tmp_path / "stars")
    assert catalogue.npartitions > 1
    expected = ep.search(CURVES, "aov", peaks=2).period

    found = catalogue.map_partitions(ep.search_partition, "aov", peaks=2).compute()
    found = found.sort_values(["id", "rank"])
    np.testing.assert_array_equal(found["period"].to_numpy(float), expected.ravel())
    np.testing.assert_array_equal(found["ra"].to_numpy(float)[::2], objects["ra"])

    # The command takes the catalogue's folder too, without its margins.
    table = ep.search_files(tmp_path / "stars", "aov", peaks=2).table.sort_by([("id", "ascending")])
    np.testing.assert_array_equal(table["period"], expected.ravel())


def test_a_catalogue_in_memory_with_an_empty_margin():
    lsdb, nested = pytest.importorskip("lsdb"), pytest.importorskip("nested_pandas")
    objects = pd.DataFrame({"id": range(6), "ra": np.linspace(5, 80, 6), "dec": 10.0})
    points = long_table(CURVES[:6]).to_pandas().set_index("id")
    catalogue = lsdb.from_dataframe(nested.NestedFrame(objects).join_nested(points, "lc"))
    found = catalogue.map_partitions(ep.search_partition).compute().sort_values("id")
    expected = ep.search(CURVES[:6])
    np.testing.assert_array_equal(found["confidence"].to_numpy(float), expected.confidence[:, 0])
