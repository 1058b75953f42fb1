"""Archives' own files, and small imitations of their other forms."""

import gzip

import epicycle as ep
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import Table
from support import run

# Curves, points, bands, the time system, and the points with --keep-flagged.
FILES = {
    "kplr010666592-2009131110544_slc.fits": (1, 13203, 0, "BJD_TDB - 2454833", 14234),
    "ktwo211719918-c05_llc.fits": (1, 3347, 0, "BJD_TDB - 2454833", 3456),
    "hlsp_tess-data-alerts_*.fits": (1, 18103, 0, "BJD_TDB - 2457000", 18123),
    "hlsp_qlp_*.fits": (1, 1146, 0, "BJD_TDB - 2457000", 1226),
    "ztf_irsa_UCAC3_250-197400_r.csv": (1, 906, 1, "HJD_UTC", 988),
    "ztf_irsa_two_objects.xml": (2, 280, 1, "HJD_UTC", 297),
    "ztf_irsa_2MASS_J20464241_g.tbl": (2, 138, 1, "HJD_UTC", 141),
    "ztf_dr5_field.parquet": (3003, 27804, 1, "HJD_UTC - 2400000.5", 30766),
    "hats_nested_synthetic.parquet": (18, 2358, 6, "BJD_TDB - 2400000.5", 2358),
    "gaia_multiband.xml": (1, 249, 3, "BJD_TCB - 2455197.5", 251),
    "gaia_epoch.ecsv": (3, 171, 3, "BJD_TCB - 2455197.5", 176),
    "OGLE-LMC-CEP-0005.dat": (1, 427, 0, "HJD_UTC - 2450000", 427),
    "asassn_VSX477142.csv": (1, 1939, 2, "HJD_UTC", 1939),
    "atlas_USNO_1534-0125222.txt": (1, 2311, 3, "BJD_TDB - 2400000.5", 2353),
    "catalina_CRTS_J072453.csv": (1, 421, 0, "BJD_TDB - 2400000.5", 421),
    "aavso_s_ori.tsv": (1, 1266, 1, "JD_UTC", 1266),
    "neowise_ASASSN-21qj.tbl": (1, 624, 2, "BJD_TDB - 2400000.5", 624),
    "rv_HD164922.txt": (1, 401, 3, "unknown", 401),
    "LINEAR_11375941.csv": (1, 280, 0, "unknown", 280),
}


@pytest.mark.parametrize("name", FILES)
def test_an_archives_file_needs_no_option(data, name):
    curves = ep.read(data / "formats" / name)
    everything = ep.read(data / "formats" / name, keep_flagged=True, keep_outliers=True)
    system = curves.info["time_system"][0].as_py()
    assert (
        len(curves),
        len(curves.time),
        len(curves.band_names),
        system,
        len(everything.time),
    ) == FILES[name]


@pytest.mark.parametrize(
    ("name", "period", "tolerance"),
    [
        ("ktwo*", 0.2378, 1e-3),
        ("hlsp_tess*", 3.28883, 1e-3),
        ("ztf_irsa_UCAC3*", 0.4570496, 1e-5),
        ("asassn*", 3.368332, 1e-4),
        ("atlas*", 0.664525, 1e-4),
        ("aavso*", 414.3, 1e-2),
        ("rv_*", 1207, 2e-2),
        ("LINEAR*", 0.107505, 1e-4),
        ("catalina*", 9.47092, 5e-4),
        ("kplr*", 2.204737, 5e-4),
        ("OGLE*", 5.6119491, 1e-4),
    ],
)
def test_and_gives_the_published_period(data, device, name, period, tolerance):
    found = ep.search(ep.read(data / "formats" / name), device=device)
    assert found.period[0, 0] == pytest.approx(period, rel=tolerance)


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("header", ["#Date,JD(TCB),averagemag.", "#Date JD(TCB) averagemag"])
def test_gaia_alerts(tmp_path, header):
    rows = ["2015-01-01 00:00:00,2457023.5,untrusted", "2015-01-02 00:00:00,2457024.5,15.25"]
    rows += ["2015-01-03 00:00:00,2457025.5,null", "2015-01-04 00:00:00,2457026.5,15.5"]
    curves = ep.read(written(tmp_path, "lightcurve.csv", "\n".join(["Gaia15aaa", header, *rows])))
    assert (curves.time.tolist(), curves.value.tolist()) == ([2457024.5, 2457026.5], [15.25, 15.5])


def test_a_rubin_source_table(tmp_path):
    table = {
        "diaSourceId": np.arange(6),
        "diaObjectId": [2**60 + 1, None, 2**60 + 2, 2**60 + 1, 0, 2**60 + 1],
        "ssObjectId": [None, 7, None, None, 8, None],
        "midpointMjdTai": 60600.0 + np.arange(6),
        "band": list("gggrrr"),
        "psfFlux": [-10.0, 20, 30, 40, 50, 60],
        "psfFluxErr": np.full(6, 2.0),
        "pixelFlags_saturatedCenter": [False] * 5 + [True],
        "ra": np.full(6, 53.0),
        "dec": np.full(6, -28.0),
    }
    pq.write_table(pa.table(table), tmp_path / "DiaSource.parq")
    curves = ep.read(tmp_path)
    assert (curves.ids.tolist(), curves.value.tolist()) == ([2**60 + 1, 2**60 + 2], [-10, 40, 30])
    assert curves.info["time_system"].to_pylist() == ["BJD_TDB - 2400000.5"] * 2
    said = run("search", tmp_path).stderr
    assert "1 flagged, 2 of no star" in said
    assert "Rubin columns time=midpointMjdTai, value=psfFlux, error=psfFluxErr" in said


def test_aavso_keeps_visual_estimates_beside_photometry(tmp_path):
    lines = [
        "JD,Magnitude,Uncertainty,Band,Observer Code,Validation Flag,HJD,Star Name",
        "2459000.1,<11.5,,Vis.,AAA,Z,,SS CYG",
        "2459001.1,11.0,,Vis.,AAA,Z,,SS CYG",
        "2459002.1,8.95,0.02,V,BBB,V,2459002.102,SS CYG",
        "2459003.1,3.0,0.02,V,BBB,T,,SS CYG",
    ]
    curves = ep.read(written(tmp_path, "aavsodata.txt", "\n".join(lines)))
    assert (curves.ids.tolist(), curves.error.tolist()) == (["SS CYG"], [0.2, 0.02])


def test_sky_patrol_quality(tmp_path):
    lines = ["# a comment", "", "JD,Flux,Flux Error,Mag,Mag Error,Limit,FWHM,Filter,Quality"]
    lines += [f"245900{k}.5,1.2,0.1,15.{k},0.02,16.0,2.5,g,{q}" for k, q in enumerate("GBG")]
    assert ep.read(written(tmp_path, "a.csv", "\n".join(lines))).value.tolist() == [15.0, 15.2]


def test_gaias_quoted_flags_and_missing_bands(tmp_path):
    lists = {
        "g_transit_time": "float64",
        "g_transit_mag": "float64",
        "variability_flag_g_reject": "bool",
    }
    lists |= {"bp_obs_time": "float64", "bp_mag": "float64", "variability_flag_bp_reject": "bool"}
    header = ["# %ECSV 1.0", "# ---", "# datatype:", "# - {name: source_id, datatype: int64}"]
    header += [
        f"# - {{name: {n}, datatype: string, subtype: '{t}[null]'}}" for n, t in lists.items()
    ]
    flags = '"[""False"",""True""]"'
    rows = ["source_id " + " ".join(lists), f"5 [1,2] [15,16] {flags} [] [] {flags}"]
    (tmp_path / "epoch.csv.gz").write_bytes(gzip.compress("\n".join(header + rows).encode()))
    assert ep.read(tmp_path).value.tolist() == [15]


@pytest.mark.parametrize("kind", ["fits", "votable", "ascii.ipac", "ascii.ecsv"])
def test_astropys_formats_keep_units_and_long_ids(tmp_path, kind):
    table = Table(
        {
            "id": [2**62 + 1] * 3,
            "time": [24.0, 48, 72],
            "flux": [1.0, 2, 3],
            "flux_err": [10.0, 20, 30],
        },
        units={"time": "h", "flux": "Jy", "flux_err": "mJy"},
    )
    table.write(tmp_path / "table", format=kind)
    curves = ep.read(tmp_path / "table")
    assert curves.ids.tolist() == [2**62 + 1]
    np.testing.assert_allclose([curves.time, curves.error], [[1, 2, 3], [0.01, 0.02, 0.03]])
    whole = (tmp_path / "table").read_bytes()
    (tmp_path / "table").write_bytes(whole[: 5770 if kind == "fits" else len(whole) // 3])
    with pytest.raises(ep.ReadError, match="table: "):
        ep.read(tmp_path / "table")


def test_an_image_is_not_a_light_curve(tmp_path):
    fits.PrimaryHDU(np.zeros((2, 2))).writeto(tmp_path / "image.fits")
    with pytest.raises(ep.ReadError, match="without a table"):
        ep.read(tmp_path / "image.fits")
