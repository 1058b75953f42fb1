import epicycle as ep
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import long_table, run, stars

CURVES = stars(30)


@pytest.mark.parametrize("method", ["ls", "ce"])
def test_the_thinned_periodogram_keeps_its_best_trial(method, device):
    grid = ep.Grid(0.01, 1e-5, 4_500_000)
    star = CURVES[1]
    figure = ep.plot(star, ep.search(star, method, grid, device=device), device=device)
    period, score = figure.axes[1].lines[0].get_data()
    whole = ep.periodogram(star, method, grid, device=device)[0]
    assert len(score) <= 4000
    np.testing.assert_allclose([score.min(), score.max()], [whole.min(), whole.max()], atol=2e-4)
    best = np.argmax if method == "ls" else np.argmin
    assert period[best(score)] == pytest.approx(1 / grid.frequency[best(whole)], rel=5e-3)


def test_the_fold_is_by_band_with_brighter_upwards_and_names_as_text(tmp_path):
    t = np.sort(np.random.default_rng(0).uniform(0, 50, 80))
    band = np.where(np.arange(80) % 2, "_g", r"$\bad{$")
    table = {
        "id": [r"$\frac$"] * 80,
        "time": t,
        "mag": np.sin(2 * np.pi * t / 1.7) + (band == "_g"),
        "band": band,
    }
    figure = ep.plot(table, path=tmp_path / "star.pdf")
    curve, _, fold, *_ = figure.axes
    assert [text.get_text() for text in curve.get_legend().get_texts()] == [r"$\bad{$", "_g"]
    assert fold.yaxis_inverted()
    assert len(fold.lines) == 2
    phase, value = fold.lines[0].get_data()
    assert np.ptp(value - np.sin(2 * np.pi * (phase + t[0] / 1.7))) < 1e-4
    assert (tmp_path / "star.pdf").read_bytes().startswith(b"%PDF")


def test_a_curve_without_a_period_is_still_drawn():
    assert "no period" in ep.plot(ep.Curves([1.0, 2.0], [3.0, 3.0])).get_suptitle()


def names_on(sheet):
    return [int(axes.get_title().split("\n")[0]) for axes in sheet.axes]


def test_a_contact_sheet_has_the_most_significant(tmp_path):
    found = ep.search(CURVES, "ls")
    expected = np.argsort(-found.significance[:, 0])[:6].tolist()
    assert names_on(ep.contact_sheet(CURVES, found, count=6)) == expected
    pq.write_table(long_table(CURVES), tmp_path / "field.parquet")
    run(
        "search",
        "field.parquet",
        "-o",
        "out/",
        "--part-size",
        7,
        "--method",
        "ls,aov",
        cwd=tmp_path,
    )
    assert names_on(ep.contact_sheet(tmp_path / "out", count=6)) == expected


def test_the_commands_draw(tmp_path):
    table = long_table(CURVES[:4]).rename_columns(["id", "when", "mag", "magerr"])
    pq.write_table(
        table.append_column("band", pa.repeat("g", table.num_rows)), tmp_path / "f.parquet"
    )
    for line, picture in [
        ("search f.parquet --time when -o out.parquet --plot sheet.png", "sheet.png"),
        ("plot out.parquet --star 3 -o three.pdf", "three.pdf"),
        ("plot f.parquet --time when --star 1 --period 2.5", "f.png"),
    ]:
        assert run(*line.split(), cwd=tmp_path).returncode == 0
        assert (tmp_path / picture).read_bytes()[1:4] == picture[-3:].upper().encode()
    assert "has no star '9'" in run("plot", "out.parquet", "--star", 9, cwd=tmp_path).stderr
