"""New rows are read as training read its own, each cell by itself, or they are refused."""

import duckdb
import numpy as np
import pytest
from tables import as_text, examples, save_workbook, table

from perceptlab.data.readers.options import FileOptions
from perceptlab.data.readers.unlabelled import read_unlabelled
from perceptlab.errors import LabError

COUNT = range(1, 41)
NOISE, TWO = np.random.default_rng(0).normal(size=40).round(4), ["yes", "no"] * 20
ROWS = list(zip(NOISE, TWO, NOISE * 2, strict=True))
WRITTEN = {
    "day first": [f"{n % 28 + 1:02}/03/2023" for n in COUNT],
    "ISO": [f"2023-03-{n % 28 + 1:02}" for n in COUNT],
    "zoned": [f"2023-03-{n % 28 + 1:02}T10:00:00+02:00" for n in COUNT],
    "comma": [f"{n}.000,50" for n in COUNT],
    "point": [f"{n}.5" for n in COUNT],
    "percent": [f"{n}.5%" for n in COUNT],
    "gaps": [n * 1.5 if n % 5 else "unknown" for n in COUNT],
}


def trained(path, content=None, **options):
    """What a saved model knows of its data."""
    found = examples(path, content, **options)
    entry = FileOptions(**{"path": path.name, "target": "y", **options}).model_dump()
    stored = {"stored_shape": found.x.shape[1:], "stored_type": "float64"}
    return {**found.about, **stored, "specs": {"data": {"options": entry}}}


@pytest.fixture
def new(tmp_path):
    def new(about, content, **reading):
        (tmp_path / "new.csv").write_text(content)
        return read_unlabelled(tmp_path / "new.csv", about, **reading)

    return new


@pytest.fixture
def model(tmp_path):
    return lambda form: trained(tmp_path / "d.csv", table(";", x=WRITTEN[form], a=NOISE, y=TWO))


@pytest.mark.parametrize(
    ("form", "cell", "value", "beside"),
    [
        ("day first", "02/01/1970", 1, "12/31/2023"),
        ("day first", "1970-01-02", 1, "12/31/2023"),
        ("ISO", "13/01/1970", 12, "12/31/2023"),
        ("zoned", "1970-01-02T07:00:00-05:00", 1.5, ""),
        ("comma", "2.500", 2500, "1.5"),
        ("point", "2.500", 2.5, "1,5"),
        ("percent", "10%", 0.1, ""),
        ("gaps", "UNKNOWN", np.nan, ""),
    ],
)
def test_trainings_reading_wins_over_other_columns(form, cell, value, beside, model, new):
    about = model(form)
    for delimiter in ",;":
        read = new(about, table(delimiter, x=[cell], a=[0], unused=[beside]))
        np.testing.assert_equal(read.x[0, 0], value)


@pytest.mark.parametrize(
    ("form", "good", "bad"),
    [
        ("day first", "02/11/2023", "01/13/2023"),
        ("ISO", "13/11/2023", "02/11/2023"),
        ("ISO", "2023-11-02", "2023-11-02T23:00:00-05:00"),
        ("zoned", "2023-11-02T23:00:00Z", "2023-11-02 23:00:00"),
        ("comma", "2.500", "2.5"),
        ("point", "2.500", "2,5"),
        ("point", "10", "10%"),
        ("percent", "10%", "10"),
        ("gaps", "unknown", "refused"),
    ],
)
def test_a_cell_that_is_unreadable_or_in_doubt_is_refused_by_row(form, good, bad, model, new):
    with pytest.raises(LabError, match=r"new\.csv, data row 2, column 'x'"):
        new(model(form), table(x=[good, bad, bad], a=[0, 0, 0]))


def test_a_setting_overrides_trainings_reading(model, new):
    assert new(model("comma"), "x,a\n2.5,0\n", decimal=".").x[0, 0] == 2.5


def test_a_typed_column_takes_no_decimal_mark_from_its_neighbours(tmp_path, new):
    duckdb.sql("SELECT n / 8 AS x, n || ',5' AS a, n % 2 AS y FROM range(9) r(n)").write_parquet(
        str(tmp_path / "d.parquet")
    )
    assert new(trained(tmp_path / "d.parquet"), "x,a\n1.234,1.234\n").x.tolist() == [[1.234, 1234]]


def test_a_model_from_before_columns_had_readings_follows_its_habits(model, new):
    about = model("comma") | {"habits": {"separator": ";", "number": ",", "date": "day_first"}}
    about["columns"] = [{"name": "x", "kind": "number"}, {"name": "a", "kind": "date"}]
    assert new(about, "x;a\n2.500;02/01/1970\n").x.tolist() == [[2500, 1]]


def test_blank_rows_keep_their_place(model, new, tmp_path):
    about, expected = model("point"), [[1, 0], [np.nan, np.nan], [-1, 0]]
    read = new(about, "x,a\n1,0\n,\n-1,0\n\n", keep=["x"])
    np.testing.assert_array_equal(read.x, expected)
    assert read.beside == {"x": ["1", "", "-1"]}
    assert read.take(np.array([1])).x.tolist() == [[-1, 0]]  # training's second row
    save_workbook(tmp_path / "new.xlsx", rows=["xa", [1, 0], [], [-1, 0]])
    read = read_unlabelled(tmp_path / "new.xlsx", about, ["x"])
    np.testing.assert_array_equal(read.x, expected)
    assert read.beside == {"x": ["1", "", "-1"]}
    single = trained(tmp_path / "d.csv", table(x=NOISE, y=TWO))
    np.testing.assert_array_equal(new(single, "x\n1\n\n-1\n\n").x, [[1], [np.nan], [-1]])


def test_a_model_trained_with_no_header_reads_files_with_none(tmp_path, new):
    about = trained(tmp_path / "d.csv", as_text(ROWS[1:], ROWS[0]), target="2", header=False)
    for content in ("1,yes,3\n4,no,5\n", "1,3\n4,5\n", "  1  3\n  4  5\n"):
        assert new(about, content).x.tolist() == [[1, 3], [4, 5]]
    assert new(about, "3,1\n7,8\n", header=True).x.tolist() == [[8, 7]]
    with pytest.raises(LabError, match=r"has 4 columns.* 3, in their order, or 2 without"):
        new(about, "1,2,3,4\n")


def test_the_sheet_is_remembered_where_the_new_file_has_it(tmp_path, new):
    save_workbook(tmp_path / "d.xlsx", draft=["ayb", *ROWS[:9]], final=["ayb", *ROWS])
    about = trained(tmp_path / "d.xlsx", sheet="final")
    assert len(read_unlabelled(tmp_path / "d.xlsx", about).x) == 40
    assert len(read_unlabelled(tmp_path / "d.xlsx", about, sheet="draft").x) == 9
    save_workbook(tmp_path / "new.xlsx", other=["ab", [1, 2]])
    assert read_unlabelled(tmp_path / "new.xlsx", about).x.tolist() == [[1, 2]]
    assert new(about, "a,b\n1,2\n").x.tolist() == [[1, 2]]


def test_one_column_cannot_stand_for_two_that_differ_in_case(tmp_path, new):
    about = trained(tmp_path / "d.csv", table(Axis=NOISE, axis=NOISE * 2, y=TWO))
    assert new(about, "axis,Axis\n1,2\n").x.tolist() == [[2, 1]]
    with pytest.raises(LabError, match="lacks columns that the model needs: axis"):
        new(about, "Axis\n1\n")


def test_another_currency_is_refused(new, tmp_path):
    about = trained(tmp_path / "d.csv", table(x=[f"${n}.50" for n in COUNT], a=NOISE, y=TWO))
    assert new(about, "x,a\n$5,0\n6,0\n").x[:, 0].tolist() == [5, 6]
    with pytest.raises(LabError, match=r"row 2, column 'x': '€5' is in €.*are in \$"):
        new(about, "x,a\n$5,0\n€5,0\n")


def test_a_gap_is_doubted_where_training_had_none(new, read):
    data = read({"a": NOISE, "plan": ["p", "q"] * 20, "b": ["", *NOISE[1:]], "y": TWO})
    about = {**data.about, "stored_shape": [3], "stored_type": "float64"}
    about["specs"] = {"data": {"options": {}}}
    doubts = new(about, "a,plan,b\n0,p,\n,p,0\n0,,0\n").doubts
    assert [doubt.split(",")[0] for doubt in doubts] == [
        "a has no value in data row 2",
        "plan has no value in data row 3",
    ]
