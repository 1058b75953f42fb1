"""Runs over many files: streaming, folders, resuming, shards and several devices."""

import os
import resource
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import epicycle as ep
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from epicycle._reading import formats, sources, text
from hypothesis import given, settings
from hypothesis import strategies as st
from support import COMMAND, long_table, nested_table, run, stars

GRID = ep.Grid(0.05, 0.002, 2000)
FIRST_ID = 2**62


@pytest.fixture(scope="module")
def curves():
    return stars(120)


@pytest.fixture
def inputs(tmp_path, curves):
    folder = tmp_path / "in"
    (folder / "deeper").mkdir(parents=True)
    pq.write_table(long_table(curves[:70], FIRST_ID), folder / "a.parquet", row_group_size=500)
    pq.write_table(nested_table(curves[70:], FIRST_ID + 70), folder / "deeper" / "b.parquet")
    (folder / "README.txt").write_text("Two fields.")
    return folder


def assert_complete(results, curves, grid=GRID, device="auto", method="ls"):
    firsts = results[results["rank"] == 1].sort_values("id")
    assert firsts["id"].tolist() == list(range(FIRST_ID, FIRST_ID + len(curves)))
    np.testing.assert_array_equal(
        firsts["period"], ep.search(curves, method, grid, device=device).period[:, 0]
    )
    assert not results.duplicated(["id", "rank"]).any()


def parts(folder):
    return sorted(Path(folder).glob("*.parquet"))


def test_a_folder_of_parts(inputs, tmp_path, curves, device):
    out = tmp_path / "out"
    report = ep.search_files(inputs, "ls", GRID, output=out, part_size=50, device=device)
    assert (report.curves, report.points, report.problems) == (120, len(curves.time), [])
    assert [pq.read_table(part)["id"].unique().to_numpy().size for part in parts(out)] == [
        50,
        50,
        20,
    ]
    assert pq.read_metadata(parts(out)[0]).metadata[b"epicycle.format"] == b"1"
    assert_complete(pd.read_parquet(out), curves, device=device)
    parts(out)[1].unlink()
    again = ep.search_files(inputs, "ls", GRID, output=out, device=device)
    assert (again.resumed, again.curves) == (70, 50)
    assert_complete(pd.read_parquet(out), curves, device=device)


def test_two_workers_on_one_device(inputs, tmp_path, curves, device):
    pair = "cpu,cpu" if device == "cpu" else "cuda:0,cuda:0"
    assert (
        run(
            "search",
            "--method=ls",
            inputs,
            "--device",
            pair,
            "--part-size",
            7,
            "-o",
            f"{tmp_path}/out/",
        ).returncode
        == 0
    )
    assert_complete(pd.read_parquet(tmp_path / "out"), curves, None, device)


@pytest.mark.parametrize("form", ["long", "one group", "nested", "shuffled", "csv", "text ids"])
@pytest.mark.parametrize("part_size", [None, 11])
def test_a_large_file_is_streamed_to_the_same_results(
    tmp_path, curves, monkeypatch, form, part_size
):
    monkeypatch.setattr(formats, "SMALL_FILE", 0)
    monkeypatch.setattr(formats, "_ROWS_AT_ONCE", 301)
    monkeypatch.setattr(sources, "_FEW_ROWS", 200)
    monkeypatch.setattr(text, "_BLOCK_BYTES", 30_000)
    table, path = (
        (nested_table if form == "nested" else long_table)(curves, FIRST_ID),
        tmp_path / "in",
    )
    if form == "shuffled":
        table = table.sort_by("time")
    if form == "text ids":
        table = table.set_column(0, "id", table["id"].cast(pa.string()).dictionary_encode())
    if form == "csv":
        pyarrow.csv.write_csv(table, path)
    else:
        pq.write_table(
            table, path, row_group_size={"one group": None, "nested": 50}.get(form, 1000)
        )
    assert isinstance(sources.open_source(path, {}), sources.Held) == (form == "shuffled")
    ep.search_files(path, "ls", GRID, output=tmp_path / "out", part_size=part_size)
    assert_complete(pd.read_parquet(tmp_path / "out").astype({"id": "int64"}), curves)


def test_scopes_grid_follows_the_file_and_not_the_batch(tmp_path):
    curves = ep.simulate.survey(5, 60, 90, baseline=300).curves()
    pq.write_table(long_table(curves), tmp_path / "in.parquet")
    scope = ep.Scope(max_frequency=3)
    ep.search_files(tmp_path / "in.parquet", preset=scope, output=tmp_path / "out", part_size=1)
    periods = pd.read_parquet(tmp_path / "out").query("method == 'scope'")["period"]
    np.testing.assert_array_equal(periods, ep.search(curves, preset=scope)[0].period[:, 0])


@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(0, 8), st.integers(1, 9)), max_size=3), st.integers(1, 9))
def test_shards_of_any_counts_cover_each_curve_once(tmp_path_factory, inputs, curves, some, count):
    out = tmp_path_factory.mktemp("out")
    for number, of in [*some, *((k + 1, count) for k in range(count))]:
        ep.search_files(inputs, "ls", GRID, output=out, shard=(number % of, of))
    assert_complete(pd.read_parquet(out), curves)


def test_the_slurm_example_as_an_array(inputs, tmp_path, curves):
    (tmp_path / "epicycle").write_text(f'#!/bin/sh\nexec {" ".join(COMMAND)} "$@"\n')
    (tmp_path / "epicycle").chmod(0o755)
    script = [
        "bash",
        Path(__file__).parents[2] / "examples" / "survey.sbatch",
        inputs,
        tmp_path / "out",
    ]
    shared = os.environ | {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "SLURM_ARRAY_TASK_COUNT": "3",
    }
    tasks = [
        subprocess.Popen(script, env=shared | {"SLURM_ARRAY_TASK_ID": str(k)}) for k in range(3)
    ]
    assert [task.wait() for task in tasks] == [0, 0, 0]
    assert len(parts(tmp_path / "out")) == 3
    assert_complete(
        pd.read_parquet(tmp_path / "out"), curves, ep.AutoGrid(0.02, 1000), method="auto"
    )


SLOW = [
    "--method=ls",
    "--device",
    "cpu",
    "--threads",
    "1",
    "--min-period",
    "0.0005",
    "--part-size",
    "5",
]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_resumes(inputs, tmp_path, curves, how):
    arguments = ["search", str(inputs), *SLOW, "-o", f"{tmp_path}/out/"]
    # A shell's background jobs ignore SIGINT, and their children inherit that.
    heeds_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [*COMMAND, *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=heeds_ctrl_c
    ) as process:
        while not parts(tmp_path / "out"):
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(signal.SIGSTOP)
        rival = run(*arguments)
        process.send_signal(how)
        process.send_signal(signal.SIGCONT)
        assert "Traceback" not in process.stderr.read()
    assert "another run is writing" in rival.stderr
    assert process.returncode != 0
    assert 0 < pd.read_parquet(tmp_path / "out")["id"].nunique() < 120
    assert "curves already" in run(*arguments).stderr
    assert_complete(pd.read_parquet(tmp_path / "out"), curves, ep.AutoGrid(0.0005), "cpu")


@pytest.mark.parametrize("name", ["out/", "out.parquet", "out.csv"])
def test_a_full_disk_loses_nothing(inputs, tmp_path, curves, name):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    out = f"{tmp_path}/{name}"
    failed = run("search", "--method=ls", inputs, "-o", out, preexec_fn=little_room)
    assert failed.returncode == 1
    assert "File too large" in failed.stderr.splitlines()[-1]
    assert not [
        path for path in tmp_path.rglob("*") if path.name.startswith((".", "part-", "out."))
    ]
    assert run("search", "--method=ls", inputs, "-o", out).returncode == 0
    read = (
        pd.read_csv(out, float_precision="round_trip")
        if name == "out.csv"
        else pd.read_parquet(out)
    )
    assert_complete(read, curves, None)


def test_other_settings_and_inputs_are_refused(inputs, tmp_path, curves):
    out = tmp_path / "out"
    ep.search_files(inputs, "ls", GRID, output=out, shard=(0, 2))
    before = {part: part.read_bytes() for part in parts(out)}
    for change, message in [
        ({"peaks": 3}, "peaks was 5 and is now 3"),
        ({"grid": GRID.frequency}, "grid was"),
        ({"keep_outliers": True}, "keep_outliers was null"),
        ({"join": True}, "join was false"),
        ({"paths": inputs / "a.parquet"}, "b.parquet is gone"),
        ({"output": inputs}, "already holds other files"),
    ]:
        with pytest.raises(ValueError, match=message):
            ep.search_files(
                **{"paths": inputs, "method": "ls", "grid": GRID, "output": out} | change
            )
    pq.write_table(long_table(curves[:69]), inputs / "a.parquet")
    with pytest.raises(ValueError, match=r"a.parquet has changed"):
        ep.search_files(inputs, "ls", GRID, output=out)
    assert {part: part.read_bytes() for part in parts(out)} == before


def test_an_unreadable_file_is_reported_and_may_be_mended(inputs, curves):
    whole = (inputs / "a.parquet").read_bytes()
    (inputs / "a.parquet").write_bytes(whole[:1000])
    arguments = ["search", "--method=ls", inputs, "-o", f"{inputs}/results/"]
    for _ in range(2):
        result = run(*arguments)
        assert result.returncode == 1
        assert "a.parquet: Parquet" in result.stderr
        assert pd.read_parquet(inputs / "results")["id"].nunique() == 50
    (inputs / "a.parquet").write_bytes(whole)
    assert [run(*arguments).returncode for _ in range(2)] == [0, 0]
    assert_complete(pd.read_parquet(inputs / "results"), curves, None)


def test_files_with_other_kinds_of_id_make_one_readable_folder(inputs, tmp_path, curves):
    np.savetxt(inputs / "z007.dat", np.c_[curves[0].time, curves[0].value])
    report = ep.search_files(
        [f"{inputs}/**/*.parquet", inputs], "ls", GRID, output=tmp_path / "out", part_size=60
    )
    ids = pd.read_parquet(tmp_path / "out")["id"]
    assert (report.curves, ids.iloc[0], ids.iloc[-1]) == (121, str(FIRST_ID), "z007")
