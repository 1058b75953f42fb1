"""Tables in memory, and the merging of files."""

import epicycle as ep
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same_curves, long_table, nested_table, run, stars

CURVES = stars(6)


def as_struct(table):
    inner = table.drop_columns("id")
    return pa.table({"id": table["id"], "lc": inner.to_struct_array()})


def as_lists_of_structs(curves):
    points = long_table(curves).drop_columns("id").to_struct_array().combine_chunks()
    return pa.table(
        {"id": range(len(curves)), "lc": pa.ListArray.from_arrays(curves.offsets, points)}
    )


def as_nested_frame(curves):
    nested = pytest.importorskip("nested_pandas")
    return nested.NestedFrame.from_flat(long_table(curves).to_pandas(), [], on="id")


FORMS = {
    "arrow": long_table,
    "pandas": lambda curves: long_table(curves).to_pandas(),
    "indexed": lambda curves: long_table(curves).to_pandas().set_index("id"),
    "lists": nested_table,
    "pandas lists": lambda curves: nested_table(curves).to_pandas(),
    "struct of lists": lambda curves: as_struct(nested_table(curves)),
    "lists of structs": as_lists_of_structs,
    "nested-pandas": as_nested_frame,
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_table(form, tmp_path):
    table = FORMS[form](CURVES)
    assert_same_curves(ep.Curves(table), CURVES)
    assert ep.search(table).ids.tolist() == list(range(6))
    if isinstance(table, pa.Table):
        pq.write_table(table, tmp_path / "t.parquet", row_group_size=4)
        assert_same_curves(ep.read(tmp_path / "t.parquet"), CURVES)
        assert len(ep.Curves(table[:0]).time) == 0


@given(st.integers(0, 1000))
def test_rows_may_lie_anywhere(seed):
    table = long_table(CURVES)
    curves = ep.Curves(table.take(np.random.default_rng(seed).permutation(table.num_rows)))
    for index, name in enumerate(curves.ids):
        np.testing.assert_array_equal(np.sort(curves[index].time), CURVES[int(name)].time)


def test_nested_rows_with_one_id_are_one_curve_and_two_nests_are_ambiguous():
    table = nested_table(CURVES).set_column(0, "id", [[7, 8, 7, 8, 7, 8]])
    curves = ep.Curves(table.append_column("filter", [list("ggrrii")]))
    assert curves.lengths.tolist() == [CURVES.lengths[::2].sum(), CURVES.lengths[1::2].sum()]
    both = as_struct(nested_table(CURVES)).append_column(
        "other", as_lists_of_structs(stars(6, 1))["lc"]
    )
    with pytest.raises(ep.ReadError, match=r"any of the columns lc.time, other.time"):
        ep.Curves(both)
    assert_same_curves(ep.Curves.from_table(both, time="other.time"), stars(6, 1))
    with pytest.raises(ep.ReadError, match="row 1 has 2 values in time but 1 in mag"):
        ep.Curves({"time": [[1.0, 2.0]], "mag": [[1.0]]})


def test_results_carry_coordinates_and_kept_columns(tmp_path):
    rows = [f"a,{t},{t % 3},10.5,-3,007,1.5,9" for t in range(9)]
    (tmp_path / "t.csv").write_text("\n".join(["id,time,mag,RA,DEC,field,parallax,period", *rows]))
    table = ep.search(ep.read(tmp_path / "t.csv", keep=["field", "Parallax", "period"])).to_arrow()
    expected = {"ra": 10.5, "dec": -3, "field": "007", "parallax": 1.5, "input_period": 9}
    assert table.to_pylist()[0].items() >= (expected | {"file": str(tmp_path / "t.csv")}).items()


PERIOD = 0.7312


def observed(seed, start=58000, span=100):
    t = np.sort(np.random.default_rng(seed).uniform(start, start + span, 60))
    return t, 0.1 * np.sin(2 * np.pi * t / PERIOD)


def saved(path, **columns):
    pyarrow.csv.write_csv(pa.Table.from_pandas(pd.DataFrame(columns), preserve_index=False), path)
    return path


def assert_one_clean_star(curves, points):
    found = ep.search(curves)
    assert (len(curves), found.points[0]) == (1, points)
    assert found.period[0, 0] == pytest.approx(PERIOD, rel=1e-4)
    assert found.score[0, 0] > 0.97


def test_joining_surveys_with_other_units_zeros_and_errors(tmp_path):
    (t1, y1), (t2, y2), (t3, y3) = observed(1), observed(2, 58300), observed(3, 58050)
    files = [
        saved(tmp_path / "a.csv", hjd=t1 + 2400000.5, mag=15 + y1, magerr=0.01, band="g"),
        saved(tmp_path / "b.csv", **{"BJD-2457000": t2 - 56999.5, "flux": 5e4 * 10 ** (-0.4 * y2)}),
        saved(tmp_path / "c.csv", mjd=t3, mag=12 + y3),
    ]
    assert_one_clean_star(ep.read(files, join=True), 180)
    assert len(ep.read(files)) == 3
    printed = run("search", *files, "--join", "--peaks", 1, "-o", "-").stdout.splitlines()
    assert len(printed) == 2
    assert " + ".join(map(str, files)) in printed[1]
    files.append(saved(tmp_path / "d.csv", hjd=t1 - 50000, mag=y1))
    with pytest.raises(ep.ReadError, match=r"d.csv cannot be joined .* no known zero"):
        ep.read(files, join=True)


def test_joining_the_sectors_of_two_stars(tmp_path):
    for star in (1, 2):
        for sector in (0, 1):
            t, y = observed(sector, 1500 + 30 * sector, 27)
            columns = {"TIME": t, "PDCSAP_FLUX": (1 + y) * 1000 * (1 + sector)}
            table = fits.BinTableHDU.from_columns(
                [fits.Column(n, "D", array=v) for n, v in columns.items()]
            )
            table.header.update(
                OBJECT=f"TIC {star}", BJDREFI=2457000, RA_OBJ=10.0, DEC_OBJ=star / 3600
            )
            table.writeto(tmp_path / f"s{sector}-{star}.fits")
    curves = ep.read(tmp_path, join=True)
    assert curves.ids.tolist() == ["TIC 1", "TIC 2"]
    assert_one_clean_star(curves[1], 120)
    report = ep.search_files(tmp_path, peaks=1, join=True)
    assert report.table["points"].to_pylist() == [120, 120]


def test_joining_by_position_and_by_name(tmp_path):
    t, y = observed(1)
    for oid, ra in ((11, 359.9999), (12, 0.0001), (13, 0.01)):
        saved(
            tmp_path / f"{oid}.csv",
            oid=oid,
            hjd=t,
            mag=y,
            catflags=0,
            filtercode=f"z{oid}",
            ra=ra,
            dec=5.0,
        )
    curves = ep.read(tmp_path, join=True)
    assert (curves.ids.tolist(), curves.lengths.tolist()) == (["11", "13"], [120, 60])
    for band, level in (("I", 14), ("V", 15)):
        (tmp_path / "phot" / band).mkdir(parents=True)
        for name in ("x", "y"):
            t, y = observed(level)
            np.savetxt(tmp_path / "phot" / band / f"{name}.dat", np.c_[t, level + y])
    curves = ep.read(tmp_path / "phot", join=True)
    assert curves.ids.tolist() == ["x", "y"]
    assert_one_clean_star(curves[1], 120)
