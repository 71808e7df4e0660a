"""Headers, separators, archives, sheets and typed cells: where a table's values are found."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import zipfile
from compression import zstd
from pathlib import Path

import duckdb
import numpy as np
import pytest
from tables import as_text, examples, save_workbook, table

from perceptlab.cli._reading import settings
from perceptlab.data.readers.opening import open_table
from perceptlab.data.readers.options import FileOptions
from perceptlab.data.readers.quantities import Survey
from perceptlab.data.readers.source import Source
from perceptlab.errors import LabError

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 9, (60, 3)).round(2)
KINDS = ["setosa"] * 20 + ["versicolor"] * 20 + ["virginica"] * 20
ROWS = [[*row, kind] for row, kind in zip(X.tolist(), KINDS, strict=True)]


def lines(form, rows=ROWS):
    return "".join(form.format(*row) + "\n" for row in rows)


HEADERLESS = {
    "commas": lines("{},{},{},{}") + "\n",
    "comma and space": lines("{}, {}, {}, {}"),
    "a junk first line": "|1x3 Cross validator\n" + lines("{}, {}, {}, {}"),
    "decimal commas": lines("{};{};{};{}").replace(".", ","),
    "tabs": lines("{}\t{}\t{}\t{}"),
    "aligned": lines("{:7}{:7}{:7}  {}"),
    "aligned, with quoted names": lines('{:<7}{:<7}{:<7}\t"{} (wild, blue)"'),
}


@pytest.mark.parametrize("form", HEADERLESS)
def test_a_table_with_no_header_is_recognized_and_read_whole(form, tmp_path):
    with pytest.raises(LabError, match=r"no header.*--no-header.*1 to 4"):
        examples(tmp_path / "d.data", HEADERLESS[form], target="4")
    read = examples(tmp_path / "d.data", target="4", header=False)
    np.testing.assert_array_equal(read.x, X)
    assert read.y.tolist() == [0] * 20 + [1] * 20 + [2] * 20
    assert any("Cross validator" in note for note in read.notes) == ("junk" in form)


@pytest.mark.parametrize(
    ("content", "target"),
    [
        (HEADERLESS["commas"], "setosa"),
        (HEADERLESS["commas"], "virginica"),
        (HEADERLESS["commas"], str(X[59, 0])),
        ("7,?,1.5,rare\n" + HEADERLESS["commas"], "rare"),
        (lines("1,{},{}") + lines("2,{},{}"), "1"),
        (as_text(RNG.choice(list("abc"), (60, 5)).tolist(), list("abcca")), "b"),
        ("".join(f"{'ham' if n % 3 else 'spam'}\tmessage {n}\n" for n in range(60)), "spam"),
    ],
    ids=range(7),
)
def test_a_row_of_data_never_becomes_the_header(content, target, tmp_path):
    with pytest.raises(LabError, match="no header: row 1 "):
        examples(tmp_path / "d.csv", content, target=target)


def test_a_value_is_not_taken_for_a_name_under_a_real_header(tmp_path):
    for header in (None, True):
        with pytest.raises(LabError, match=r"no column 'setosa'.*Known: a, b, c, y"):
            examples(tmp_path / "d.csv", as_text(ROWS, "abcy"), target="setosa", header=header)


def test_names_may_recur_as_values_and_values_may_hold_spaces(tmp_path):
    letters = table(a=X[:, 0], b=["a", "b"] * 30, y=["y", "n"] * 30)
    assert examples(tmp_path / "d.csv", letters).x.shape == (60, 2)
    rows = [[f"ward {at % 3}", at % 2, x] for at, x in enumerate(X[:, 0])]
    for header, options in (
        (["the place", "y", "x"], {}),
        (rows[0], {"header": False, "target": "2"}),
    ):
        read = examples(tmp_path / "d.tsv", as_text(rows, header, delimiter="\t"), **options)
        assert read.about["columns"][0]["categories"] == ["", "ward 0", "ward 1", "ward 2"]


def test_a_sparse_first_row_is_kept(tmp_path):
    read = examples(
        tmp_path / "d.csv", ",,,setosa\n" + lines("{},{},{},{}"), target="4", header=False
    )
    assert len(read.y) == 61


def test_headers_that_are_numbers_stay_usable(tmp_path):
    years = examples(tmp_path / "d.csv", as_text(ROWS, [2019, 2020, 2021, "y"]))
    np.testing.assert_array_equal(years.x, X)
    with pytest.raises(LabError, match="--header"):
        examples(tmp_path / "d.csv", as_text(ROWS, [0, 1, 2, 3]), target="3")
    np.testing.assert_array_equal(examples(tmp_path / "d.csv", target="3", header=True).x, X)
    assert settings({"header": False, "sheet": None}) == {"header": False}


@pytest.mark.parametrize(
    ("header", "form"),
    [('"","a","b","c","y"', '"{}",{},{},{},"{}"'), ('"a" "b" "c" "y"', '"{}" {} {} {} "{}"')],
)
def test_the_row_names_of_r_are_left_out(header, form, tmp_path):
    content = f"{header}\n" + lines(form, [[3 * at + 1, *row] for at, row in enumerate(ROWS)])
    np.testing.assert_array_equal(examples(tmp_path / "d.txt", content).x, X)


def test_a_header_longer_than_the_csv_module_allows_a_cell_to_be(tmp_path):
    names = [f"the_expression_level_of_gene_number_{n}" for n in range(4000)]
    (file := tmp_path / "d.csv").write_text(as_text([[n] * 4001 for n in range(4)], [*names, "y"]))
    with open_table(Source(file, ["y"], FileOptions(path="d.csv"))) as read:
        assert read.names == [*names, "y"]
        assert Survey(read).describe(names[-1], "number", False)[1].tolist() == [0, 1, 2, 3]


def test_a_wide_table_keeps_each_cell_in_its_row_and_column(tmp_path):
    x = RNG.integers(1000, size=(8, 330))
    rows = [["ab"[n % 2], *row[:-1], f"${row[-1]}"] for n, row in enumerate(x)]
    read = examples(tmp_path / "d.csv", as_text(rows, ["y", *(f"x{at}" for at in range(330))]))
    np.testing.assert_array_equal(read.x, x)
    assert read.y.tolist() == [0, 1] * 4


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


PACKERS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


@pytest.mark.parametrize("suffix", [*PACKERS, "zip"])
def test_a_truncated_archive_is_refused(suffix, tmp_path):
    text = table(a=RNG.integers(10, size=100_000), y=[0, 1] * 50_000).encode()
    whole = PACKERS[suffix].compress(text) if suffix in PACKERS else zipped({"d.csv": text})
    for length in (len(whole) * 2 // 3, len(whole) - 2):
        with pytest.raises(LabError, match=f"d.csv.{suffix} cannot be read"):
            examples(tmp_path / f"d.csv.{suffix}", whole[:length])


def test_every_frame_of_a_zst_file_is_read(tmp_path):
    text = as_text(ROWS, "abcy").encode()
    frames = zstd.compress(text[:500]) + zstd.compress(text[500:])
    np.testing.assert_array_equal(examples(tmp_path / "d.csv.zst", frames).x, X)


def test_a_zip_gives_its_only_table_or_the_named_one(tmp_path):
    files = {"README.txt": "y", "__MACOSX/._t.csv": "y", "set/train.csv": as_text(ROWS, "abcy")}
    np.testing.assert_array_equal(examples(tmp_path / "d.zip", zipped(files)).x, X)
    with pytest.raises(LabError, match=r"sample\.csv, set/train\.csv.*--member"):
        examples(tmp_path / "d.zip", zipped({"sample.csv": "a,y\n1,0\n2,1\n", **files}))
    np.testing.assert_array_equal(examples(tmp_path / "d.zip", member="train.csv").x, X)
    with pytest.raises(LabError, match=r"no file 'trian\.csv'"):
        examples(tmp_path / "d.zip", member="trian.csv")


def test_a_visible_sheet_comes_before_a_hidden_one(tmp_path):
    save_workbook(tmp_path / "d.xlsx", ["old"], old=["abcy", *ROWS[:30]], new=["abcy", *ROWS])
    assert len(examples(tmp_path / "d.xlsx").y) == 60
    assert len(examples(tmp_path / "d.xlsx", sheet="old").y) == 30


def test_a_sheet_with_no_header(tmp_path):
    save_workbook(tmp_path / "d.xlsx", notes=[["Read me"]], rows=ROWS)
    with pytest.raises(LabError, match="no header"):
        examples(tmp_path / "d.xlsx", target="setosa")
    np.testing.assert_array_equal(examples(tmp_path / "d.xlsx", target="4", header=False).x, X)


@pytest.mark.parametrize("options", [{}, {"decimal": ","}])
def test_typed_numbers_are_not_read_by_the_decimal_mark_of_text(options, tmp_path):
    rows = [[1.234, "1,5", "a"], [2.345, "2,5", "b"], [-999.0, "3,5", "b"]]
    save_workbook(tmp_path / "d.xlsx", rows=["aby", *rows, ["4,5", 5.678, "a"]])
    values = ", ".join(str(tuple(row)) for row in rows)
    duckdb.sql(f"SELECT a::DOUBLE a, b, y FROM (VALUES {values}) t(a, b, y)").write_parquet(
        str(tmp_path / "d.parquet")
    )
    expected = [[1.234, 1.5], [2.345, 2.5], [np.nan, 3.5], [4.5, 5.678]]
    for name, count in (("d.xlsx", 4), ("d.parquet", 3)):
        read = examples(tmp_path / name, missing=["-999"], **options)
        np.testing.assert_array_equal(read.x, expected[:count])


def test_a_zoned_parquet_time_is_the_same_on_every_machine(tmp_path):
    duckdb.sql(
        "SELECT to_timestamp(86400 * n + 43200) AS t, n % 2 AS y FROM range(3) r(n)"
    ).write_parquet(str(tmp_path / "d.parquet"))
    code = "import sys, tables, pathlib; print(tables.examples(pathlib.Path(sys.argv[1])).x[:, 0])"
    printed = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "d.parquet"],
        cwd=Path(__file__).parent,
        env=os.environ | {"TZ": "Asia/Tokyo"},
        text=True,
    )
    assert printed.strip() == "[0.5 1.5 2.5]"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_row_of_totals_is_left_out_and_a_row_that_is_only_called_total_stays(suffix, tmp_path):
    def found(last):
        path, rows = tmp_path / f"d.{suffix}", [*([kind, a, b] for a, b, _, kind in ROWS), last]
        if suffix == "xlsx":
            save_workbook(path, data=[list("kay"), *rows])
        return examples(path, as_text(rows, "kay") if suffix == "csv" else None)

    summed = found(["Grand total", None, round(X[:, 1].sum(), 1)])
    np.testing.assert_array_equal(summed.y, X[:, 1])
    assert "holds totals" in "".join(summed.notes)
    assert len(found(["Total", 2.5, 3.5]).y) == 61
