import csv
import io

import epicycle as ep
import numpy as np
import pyarrow.parquet as pq
import pytest
from support import run


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def field(tmp_path):
    """Two variable stars and one with too few points."""
    t = np.sort(np.random.default_rng(0).uniform(0, 100, 60))
    lines = ["id,time,mag"]
    for name, period, count in (("007", 0.37, 60), ("=1+1", 5.5, 60), ("\x1b[2Jshort", 1, 2)):
        lines += [f"{name},{time},{np.sin(2 * np.pi * time / period)}" for time in t[:count]]
    path = tmp_path / "field.csv"
    path.write_text("\n".join(lines))
    return path


def test_prints_a_table(field, device):
    result = run("search", field, "--peaks", 2, "--device", device)
    lines = [line.split() for line in result.stdout.splitlines()]
    assert result.returncode == 0
    assert lines[0][:4] == ["id", "method", "rank", "period"]
    assert [line[2] for line in lines[1:]] == ["1", "2", "1", "2", "1"]
    assert float(lines[1][3]) == pytest.approx(0.37)
    assert "\x1b" not in result.stdout
    assert "3 curves, 122 points, 1 without peaks (too few points)" in result.stderr


def test_csv_keeps_ids_as_text(field):
    rows = rows_of(run("search", field, "--peaks", 1, "-o", "-").stdout)
    assert [row["id"] for row in rows[:2]] == ["007", "'=1+1"]
    assert float(rows[1]["period"]) == pytest.approx(5.5)
    assert rows[2]["status"] == "too few points"


def test_parquet_equals_the_python_result(field, tmp_path):
    run("search", field, "--min-period", 1, "--max-period", 20, "-o", tmp_path / "out.parquet")
    table = pq.read_table(tmp_path / "out.parquet")
    expected = ep.search(ep.read(field), "auto", ep.AutoGrid(1, 20)).to_arrow()
    assert table["id"].to_pylist() == expected["id"].to_pylist()
    np.testing.assert_array_equal(table["period"], expected["period"])
    assert table.schema.metadata[b"epicycle.format"] == b"1"


def test_an_unreadable_file_does_not_cost_the_others(field, tmp_path):
    (tmp_path / "junk.csv").write_text("nothing here")
    result = run("search", tmp_path / "junk.csv", field, "-o", tmp_path / "out.csv")
    assert result.returncode == 1
    assert "junk.csv: it has no rows" in result.stderr
    assert len(rows_of((tmp_path / "out.csv").read_text())) == 11


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        (["--method", "fft"], "unknown method"),
        (["--method", "aov:bin=3"], "no parameter 'bin'"),
        (["--mask", "3"], "--mask takes"),
        (["--preset", "scope", "--peaks", 3], "a preset fixes"),
        (["--peaks", 0], "peaks must be"),
        (["--min-period", 3, "--max-period", 2], "above max_period"),
        (["--min-period", 1e-12], "the limit is 2^40"),
        (["--device", "cuda:99"], "unavailable"),
        (["--time", "when"], "no column 'when'"),
        (["-o", "out.xlsx"], "the output is a .csv or .parquet file"),
        (["--shard", "0/2"], "need a folder"),
        (["--shard", "3/2", "-o", "out/"], "a shard is I/N"),
        (["--plot", "out.gif"], "a plot is a .png or .pdf"),
        (["--ra", "400", "--dec", "0"], "not a valid ra"),
        (["-o", "no/such/folder/out.csv"], "not a folder"),
    ],
)
def test_a_mistake_gets_one_line(field, arguments, message):
    result = run("search", field, *arguments)
    assert result.returncode == 1
    assert result.stdout == ""
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_never_overwrites_an_input(field):
    before = field.read_bytes()
    assert "would overwrite an input" in run("search", field, "-o", field).stderr
    assert field.read_bytes() == before


def test_info_names_the_instruction_set_and_the_gpus():
    system = ep.system_info()
    text = run("info").stdout
    assert system.instruction_set in text
    assert (system.gpus[0].name if system.gpus else system.why_no_gpu) in text


def test_several_methods_with_parameters_masks_and_a_fourier_fit(field):
    arguments = [
        "--method",
        "aov:bins=8,overlap=2,aov",
        "--method",
        "ls:normalization=log",
        "--mask",
        "2.6:2.8",
        "--fourier",
        2,
    ]
    rows = rows_of(
        run(
            "search", field, *arguments, "--peaks", 1, "--pdot", 0, "--pdot", 1e-4, "-o", "-"
        ).stdout
    )
    assert [row["method"] for row in rows[:3]] == [
        "aov:bins=8,overlap=2",
        "aov",
        "ls:normalization=log",
    ]
    assert not any(2.6 <= float(row["frequency"]) <= 2.8 for row in rows)
    assert float(rows[5]["fourier_amplitude_1"]) == pytest.approx(1)


def test_the_scope_preset(field):
    rows = rows_of(run("search", field, "--preset", "scope", "-o", "-").stdout)
    assert [row["method"] for row in rows[:4]] == ["scope", "ls", "ce", "aov"]
    assert float(rows[0]["period"]) == pytest.approx(0.37, rel=1e-3)
