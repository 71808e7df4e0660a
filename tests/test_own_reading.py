"""Users' files: as people really save them, and as they get them wrong."""

import bz2
import datetime
import gzip
from compression import zstd

import duckdb
import numpy as np
import openpyxl
import pytest
from PIL import Image
from tables import HEADER, as_text, customers, table, when

from perceptlab.data.readers import source
from perceptlab.data.readers.intake import build_dataset
from perceptlab.data.readers.options import FileOptions
from perceptlab.errors import LabError

ROWS = customers(120)
CLEAN = as_text(ROWS)
EUROPEAN = when(float, lambda v: f"{v:,.2f}".translate(str.maketrans(",.", ".,")))


@pytest.fixture
def read(tmp_path):
    def read(content=None, name="data.csv", **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return build_dataset(
            tmp_path, FileOptions(**{"path": name, "target": "churned", **options})
        )

    return read


def assert_same(a, b):
    assert [name.lower() for name in a.classes] == [name.lower() for name in b.classes]
    for name, split in a.splits.items():
        np.testing.assert_array_equal(split.x, b.splits[name].x)
        np.testing.assert_array_equal(split.y, b.splits[name].y)
        assert a.fingerprint(name) == b.fingerprint(name)


def dated(form):
    return as_text(ROWS, cell=when(datetime.date, lambda day: day.strftime(form)))


def test_the_clean_file_has_the_right_values_and_the_summary_says_what_was_done(read):
    data = read(CLEAN)
    names = [(c["name"], c.get("part")) for c in data.about["columns"]]
    assert names == [
        ("joined", None),
        ("joined", "month"),
        ("joined", "weekday"),
        *((n, None) for n in HEADER[2:6]),
    ]
    row = ROWS[data.origins["test"].place[0]]
    days = (row[1] - datetime.date(1970, 1, 1)).days
    plan = ["", "basic", "pro plus", "премиум"].index(row[2].lower())
    np.testing.assert_array_equal(
        data.test.x[0], np.array([days, row[1].month - 1, row[1].weekday(), plan, *row[3:6]], float)
    )
    assert data.classes[data.test.y[0]] == row[7]
    assert {"left out (identifier): customer_id", "left out (free text): comment"} <= set(
        data.about["notes"]
    )
    assert [len(split.y) for split in data.splits.values()] == pytest.approx([96, 24], abs=1)


VARIANTS = {
    "semicolons and decimal commas": as_text(ROWS, cell=EUROPEAN, delimiter=";"),
    "tabs": as_text(ROWS, delimiter="\t"),
    "BOM and CRLF": "\ufeff" + as_text(ROWS, lineterminator="\r\n"),
    "CR": as_text(ROWS, lineterminator="\r"),
    "blank rows": CLEAN.replace("\nC001", "\n\n  \n,,,,,,,\nC001") + "\n\n",
    "title": "Customers, March 2024\n\n" + CLEAN,
    "title as Excel pads it": "churned,,,,,,,\n,,,,,,,\n" + CLEAN,
    "everything at once": "\ufeffsep=;\r\nKunden, 2024\r\n\r\n"
    + as_text(ROWS, cell=EUROPEAN, delimiter=";", lineterminator="\r\n\r\n"),
    "padded and upper case": as_text(
        ROWS, [f" {name.upper()} " for name in HEADER], when(str, lambda v: f" {v.upper()} ")
    ),
    "labels in mixed case": CLEAN.replace(",yes\n", ",YES \n", 9),
    "all quoted": as_text(ROWS, quoting=1),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "missing as text": CLEAN.replace(",,", ",N/A,"),
    "currency": as_text(ROWS, cell=when(float, lambda v: f"${v:,.2f}")),
    "yes and no": as_text(ROWS, cell=when(bool, lambda v: "Yes" if v else "no")),
    **{
        form: dated(form)
        for form in (
            "%d/%m/%Y",
            "%m/%d/%y",
            "%d.%m.%Y",
            "%b %d, %Y",
            "%d-%b-%y",
            "%Y/%m/%d",
            "%m/%d/%Y 12:00 AM",
        )
    },
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_same_as_the_clean_file(variant, read):
    assert_same(read(VARIANTS[variant]), read(CLEAN))


def test_compression_encodings_parquet_and_xlsx_give_the_same(read, tmp_path):
    clean = read(CLEAN)
    for suffix, packer in {"gz": gzip, "bz2": bz2, "zst": zstd}.items():
        assert_same(read(packer.compress(CLEAN.encode()), f"d [1]*.CSV.{suffix}"), clean)
    assert_same(read(CLEAN.encode("utf-16"), "wide.csv", encoding="utf-16"), clean)
    duckdb.read_csv(tmp_path / "data.csv", dtype={"churned": "VARCHAR"}).write_parquet(
        str(tmp_path / "d.parquet")
    )
    assert_same(read(name="d.parquet"), clean)
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("rows")
    for row in [["Customers"], [], HEADER, *ROWS[:50], [], *ROWS[50:]]:
        sheet.append([None, *row])
    book.save(tmp_path / "d.xlsx")
    assert_same(read(name="d.xlsx"), clean)


TWO = ["yes", "no"] * 30
NOISE = np.random.default_rng(0).normal(size=60).round(4)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("churned", "churn"), ["no column 'churned'", "Did you mean churn?"]),
        (CLEAN.replace("visits", "spend"), ["more than one column"]),
        (CLEAN.replace("\nC0004,", "\n\nC0004,extra,"), ["line 7", "more cells"]),
        (CLEAN + "Total: 120\n", ["line 122", "fewer cells"]),
        (CLEAN + 'C9,"open\n', ["line 122", "quote"]),
        (
            CLEAN.replace(f",{ROWS[4][3]},", ",about 12,"),
            ["data row 5", "'spend'", "about 12", "`missing`"],
        ),
        (CLEAN.replace(f",{ROWS[4][3]},", ",inf,"), ["data row 5", "inf"]),
        (CLEAN.encode("cp1251"), ["not utf-8", "`encoding`"]),
        (CLEAN.split("\n")[0], ["no rows"]),
        ("", ["empty"]),
        (table(x=[f"{n + 1},{n:03}" for n in range(60)], churned=TWO), ["two ways", "`decimal`"]),
        (
            table(x=[f"{n % 12 + 1}/{n % 7 + 1}/2024" for n in range(60)], churned=TWO),
            ["two ways", "`dates`"],
        ),
        (table(x=NOISE, churned=["yes"] * 60), ["only one class"]),
        (table(x=[f"id{n}" for n in range(60)], churned=TWO), ["no column to learn from"]),
        (
            table(city=[f"c{n % 1001}" for n in range(6000)], churned=TWO * 100),
            ["limit of 1,000", "`ignore`"],
        ),
        ("churned" + ",x" * 5000, ["5,000 columns"]),
    ],
    ids=lambda value: "" if isinstance(value, str | bytes) else value[0],
)
def test_a_bad_or_ambiguous_file_gets_a_message_naming_the_cause(content, words, read):
    with pytest.raises(LabError) as refusal:
        read(content)
    assert all(word in refusal.value.message for word in ["data.csv", *words]), (
        refusal.value.message
    )


@pytest.mark.parametrize("name", ["d.xlsx", "d.parquet", "d.npz", "d.csv.gz", "d.csv.zst", "d.zip"])
def test_a_damaged_file_is_named(name, read):
    with pytest.raises(LabError, match=name):
        read(b"not what the name says", name)


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_ROWS", 100)
    with pytest.raises(LabError, match="limit of 100 rows"):
        read(CLEAN)


def test_a_setting_or_another_column_settles_an_ambiguity(read):
    doubtful = [f"{n + 1},{n:03}" for n in range(60)]
    assert read(table(x=doubtful, churned=TWO), decimal=",").train.x.max() < 61
    assert read(table(x=doubtful, y=NOISE, churned=TWO)).train.x.max() > 50_000
    dotted = as_text(
        list(zip([d.replace(",", ".") for d in doubtful], ["1,5", "2"] * 30, TWO, strict=True)),
        ["x", "y", "churned"],
        delimiter=";",
    )
    assert read(dotted).train.x.max() > 50_000


def test_column_names_and_cells_are_never_sql(read):
    name = 'x"); DROP TABLE cells; --'
    data = read(
        table(**{name: ["'; --", "1_2"] * 30, "y": NOISE, "churned": TWO[:30] + TWO[:29:-1]})
    )
    assert data.about["columns"][0] == {
        "name": name,
        "kind": "category",
        "categories": ["", "'; --", "1_2"],
        "complete": True,
    }


def test_unlabelled_rows_and_a_numeric_identifier_are_left_out_with_a_note(read):
    data = read(table(n=range(60), x=NOISE, churned=["", "NA", *TWO[2:]]))
    notes = " ".join(data.about["notes"])
    assert all(text in notes for text in ("58 examples", "left out 2 rows", "(identifier): n"))


def test_a_separate_test_file_is_the_test_set_and_shares_nothing_with_training(read, tmp_path):
    later = customers(30, seed=1)
    later[0][2] = "unheard of"
    (tmp_path / "later.csv").write_text(as_text([r[::-1] for r in later + ROWS[:5]], HEADER[::-1]))
    data = read(CLEAN, test="later.csv")
    assert (len(data.test.y), len(data.train.y)) == (35, 115)
    assert data.test.x[0, 3] == -1
    assert "unheard of" not in data.about["columns"][3]["categories"]


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, at: y.upper() + "!",
        lambda y, at: at + 1000.5 * (y == "yes"),
        lambda y, at: (y == "yes") != (at % 60 == 59),
    ],
)
def test_a_column_that_gives_the_target_away_is_pointed_out(leak, read):
    rows = [[*row, leak(row[7], at)] for at, row in enumerate(ROWS)]
    warnings = [
        note for note in read(as_text(rows, [*HEADER, "refund"])).about["notes"] if "WARN" in note
    ]
    assert [warning.split()[1] for warning in warnings] == ["refund"]


def test_unknown_test_labels_are_named_with_the_nearest_known_ones(read, tmp_path):
    (tmp_path / "later.csv").write_text(table(x=NOISE + 9, churned=[f"{y}." for y in TWO]))
    with pytest.raises(LabError, match=r"later\.csv.*'no\.' \(the nearest is 'no'\)"):
        read(table(x=NOISE, churned=TWO), test="later.csv")


def test_a_test_file_is_read_as_the_training_file_was(read, tmp_path):
    content = table(";", x=[f"1.{n:03},5" for n in range(60)], churned=["NA", "EU"] * 30)
    (tmp_path / "later.csv").write_text("x,churned\n2.500,NA\n3.500,EU\n")
    data = read(content, test="later.csv")
    assert data.test.x.tolist() == [[2500], [3500]]
    assert [data.classes[y] for y in data.test.y] == ["NA", "EU"]
    (tmp_path / "later.csv").write_text("x,churned\n2.500,NA\n3.5,EU\n")
    with pytest.raises(LabError, match=r"later\.csv, data row 2"):
        read(test="later.csv")


def test_names_that_differ_only_in_case_are_two_inputs(read):
    data = read(table(Axis=NOISE, axis=NOISE[::-1], churned=TWO))
    assert [column["name"] for column in data.about["columns"]] == ["Axis", "axis"]
    assert (data.train.x[:, 0] != data.train.x[:, 1]).any()


def test_imbalance_is_pointed_out(read):
    assert (
        "class_weights"
        in read(table(x=NOISE, churned=["yes"] * 6 + ["no"] * 54)).about["notes"][-1]
    )


def test_npz_and_idx(read, tmp_path):
    x, y = (
        np.random.default_rng(0).integers(256, size=(80, 6, 7), dtype=np.uint8),
        np.arange(80, dtype=np.uint8) % 12,
    )
    np.savez(tmp_path / "d.npz", x_train=x[:60], y_train=y[:60], x_test=x[60:], y_test=y[60:])
    (tmp_path / "idx").mkdir()
    for name, array in {
        "train-images": x[:60],
        "train-labels": y[:60],
        "t10k-images": x[60:],
        "t10k-labels": y[60:],
    }.items():
        content = (
            bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
        )
        (tmp_path / "idx" / f"{name}-idx{array.ndim}-ubyte.gz").write_bytes(gzip.compress(content))
    data = read(name="idx", target=None)
    assert_same(data, read(name="d.npz", target=None))
    np.testing.assert_array_equal(data.test.x, x[60:])
    assert data.classes == list(map(str, range(12)))
    np.savez(tmp_path / "pickled.npz", x=x, y=y.astype(object))
    with pytest.raises(LabError, match="plain arrays"):
        read(name="pickled.npz", target=None)


def test_an_untidy_image_folder(read, tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6  # as a phone held upright records it
    for name, side in (("cats", 0), ("Собаки", 1)):  # bright at the top, or at the bottom
        (folder := tmp_path / "pets" / name).mkdir(parents=True)
        pictures = []
        for at in range(6):
            pixels = np.full((40 + 2 * at, 30), 3 * at, np.uint8)
            pixels[slice(20 + at) if side == 0 else slice(20 + at, None)] = 255
            pictures.append(Image.fromarray(pixels))
        pictures[0].convert("RGB").transpose(Image.Transpose.ROTATE_90).save(
            folder / "a.JPG", exif=turned
        )
        pictures[1].convert("P").save(folder / "b.PNG")
        pictures[2].convert("CMYK").save(folder / "c.tif")
        Image.fromarray(np.asarray(pictures[3]).astype(np.uint16) * 257).save(folder / "d.png")
        Image.merge(
            "LA", [Image.new("L", pictures[4].size), pictures[4].point(lambda v: 255 - v)]
        ).save(folder / "e.png")
        pictures[5].save(folder / "f.bmp")
        for stray in ("notes.txt", "._a.JPG", "../.ipynb_checkpoints/x.png"):
            (folder / stray).parent.mkdir(exist_ok=True)
            (folder / stray).write_text("stray")
    data = read(name="pets", target=None, size=8)
    x, y = map(np.concatenate, zip(*data.splits.values(), strict=True))
    assert (x.shape, data.classes) == ((12, 8, 8), ["cats", "Собаки"])
    assert (np.where(y == 0, x[:, 0].T, x[:, -1].T) > 240).all()
    assert (np.where(y == 0, x[:, -1].T, x[:, 0].T) < 25).all()
    assert "skipped 2 files" in data.about["notes"][1]
    (tmp_path / "pets/cats/broken.png").write_text("no picture")
    with pytest.raises(LabError, match=r"broken\.png is not a readable image"):
        read(name="pets", target=None)
