"""Tables as people save them give the same curves, or a message that names the cause."""

import epicycle as ep
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

ROWS = [("58000.5", "17.25", "0.02"), ("58001.25", "17.5", "0.03"), ("58003.75", "-0.125", "0.04")]


def table(delimiter=",", header=("time", "mag", "magerr"), rows=ROWS):
    return "".join(delimiter.join(row) + "\n" for row in ([header] if header else []) + rows)


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        path = tmp_path / "star.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return ep.read(path, **options)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        table(),
        table(header=None),
        table("\t"),
        table(", "),
        table("|"),
        "  " + table("   ").replace("\n", " \n "),
        table(" ", header=None),
        table(";").replace(".", ","),
        table(" ").replace(".", ","),
        table(rows=[tuple(f'"{cell}"' for cell in row) for row in ROWS]).replace(".", ","),
        "\ufeff" + table(),
        table().replace("\n", "\r\n"),
        table().replace("\n", "\r"),
        table().replace("\n", ",\n"),
        table().replace("\n", "\n\n,,\n"),
        table().rstrip(),
        table().replace("-", "\N{MINUS SIGN}"),
        "Light curve 2 of 2024\n\n" + table(),
        "Star 17,,\n" + table(),
        "# made 2024-01-02, 3 rows\n" + table() + "# end\n",
        "# " + table(" "),
        table(header=("MJD (days)", "Magnitude", "Mag Error")),
        table(rows=[("d", "mag", "mag"), *ROWS]),
        table(header=("e_Vmag", "HJD-2400000", "Vmag"), rows=[(e, t, y) for t, y, e in ROWS]),
        table(header=("", "t", "y", "dy"), rows=[(str(i), *row) for i, row in enumerate(ROWS)]),
        table(header=("id", "t", "y", "dy"), rows=[(str(i), *row) for i, row in enumerate(ROWS)]),
        table()
        .replace("58000.5", "2017-09-04T12:00")
        .replace("58001.25", "2017-09-05 06:00:00")
        .replace("58003.75", "2017-09-07T18:00"),
    ],
)
def test_forms_of_one_table(read, text):
    curves = read(text)
    assert curves.ids.tolist() == ["star"]
    assert_array_equal([curves.time, curves.value, curves.error], np.array(ROWS, float).T)


@pytest.mark.parametrize("cell", ["", "NaN", "null", "N/A", "--", ">14.2", "#DIV/0!"])
@pytest.mark.parametrize("row", [0, 1])
def test_a_missing_measurement_is_dropped(read, cell, row):
    curves = read(table().replace(ROWS[row][1], cell))
    assert curves.value.tolist() == [float(ROWS[1 - row][1]), -0.125]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of two or more numbers"),
        ("time,mag\n", "no rows of two or more numbers"),
        (table().encode("utf-16"), "UTF-8"),
        (table().replace("17.5", "bright"), "line 3: 'bright' in column mag is not a number"),
        (table("\t").replace("58001.25", "58,001.25"), "line 3: '58,001.25' in column time"),
        (table().replace("58001.25", "01/02/2024"), "line 3: '01/02/2024'"),
        (table().replace(",0.03", ""), "line 3 has 2 columns where the others have 3"),
        (table(header=("time", "mag")), "the header has 2 columns, but the first row has 3"),
        (table(header=("time", "gmag", "rmag")), "value could be any of the columns gmag, rmag"),
        (table(header=("time", "mag", "mag")), "value could be any of the columns"),
        (table(header=("a", "b", "c")), "choose it with --time .* from: a, b, c"),
        (table(header=None, rows=[("1", *row) for row in ROWS]), "no header, and 4 column"),
        ("id,t,y\nA,1,2\n#12,3,4\n", "line 3 could be a comment or a row for '#12'"),
        (b"PAR1 and then nothing", "star.txt: .*Parquet"),
    ],
)
def test_what_cannot_be_read_says_why(read, text, message):
    with pytest.raises(ep.ReadError, match=message):
        read(text)


def test_columns_can_be_named_or_numbered(read):
    curves = read(table(header=("a", "b", "c")), time="B", value="1", error="none")
    assert (curves.time[0], curves.value[0], curves.error) == (17.25, 58000.5, None)
    with pytest.raises(ep.ReadError, match="no column 'x' for the time"):
        read(table(), time="x")


def test_ids_stay_as_written_and_gather_their_rows(read):
    ids = ["007", "9223372036854775807", "007", "7"]
    rows = [
        (name, str(i), "1.5", band) for i, (name, band) in enumerate(zip(ids, "rgrg", strict=True))
    ]
    text = table(header=("object_id", "mjd", "flux", "filter"), rows=rows)
    curves = read(text)
    assert curves.ids.tolist() == ["007", "9223372036854775807", "7"]
    assert (curves.offsets.tolist(), curves.time.tolist()) == ([0, 2, 3, 4], [0, 2, 1, 3])
    assert [curves.band_names[code] for code in curves.band] == list("rrgg")
    assert read(text, bands="g").time.tolist() == [1, 3]
    with pytest.raises(ep.ReadError, match="no band 'z'; the bands are: g, r"):
        read(text, bands=["z"])


def test_long_format_parquet(tmp_path):
    columns = {
        "id": pa.array([2**64 - 1, 5, 2**64 - 1], pa.uint64()),
        "time": [1.0, 2.0, 3.0],
        "value": pa.array([4.0, None, 6.0], pa.float32()),
        "band": pa.array(["V", "I", "I"]).dictionary_encode(),
        "unused": [[1], [], [2]],
    }
    pq.write_table(pa.table(columns), tmp_path / "field.pq", row_group_size=2)
    curves = ep.read(tmp_path / "field.pq")
    assert curves.ids.tolist() == [2**64 - 1, 5]
    assert_array_equal(curves.value, [4, 6])
    assert [curves.band_names[code] for code in curves.band] == ["V", "I"]
