"""What each column of a table, and each pixel of a deep image, is taken for."""

import datetime

import numpy as np
import pytest
from PIL import Image
from tables import examples, table

from perceptlab.data.readers.unlabelled import read_unlabelled
from perceptlab.errors import LabError

RNG = np.random.default_rng(0)
NOISE, TWO = RNG.normal(size=200).round(4), ["yes", "no"] * 100
WHOLE = RNG.choice(np.arange(10_000, 99_999), 200, replace=False).tolist()


@pytest.fixture
def read(tmp_path):
    def read(options=None, **columns):
        content = table(**{**columns, "noise": NOISE, "y": columns.get("y", TWO)})
        return examples(tmp_path / "d.csv", content, **options or {})

    return read


def some(cells, *texts):
    return [*texts, *cells[len(texts) :]]


def test_a_names_ending_alone_makes_no_identifier(read):
    real = dict.fromkeys(["amount_paid", "max_bid", "LIPID", "headphone", "sales_index"], WHOLE)
    real["reynolds_number"] = [n**2 // 1000 for n in WHOLE]
    found = read(**real, **dict.fromkeys(["PassengerId", "user_id", "account_number"], WHOLE))
    assert [column["name"] for column in found.about["columns"]] == [*real, "noise"]


def test_numbers_mixed_with_codes_are_an_identifier(read):
    tickets = [f"STON/O2. {n}" if at % 4 == 0 else n for at, n in enumerate(WHOLE)]
    assert "left out (identifier): Ticket" in read(Ticket=tickets).notes


@pytest.mark.parametrize("count", [2, 40, 120])
def test_a_recurring_word_among_numbers_is_a_gap_that_is_counted_and_named(count, read):
    found = read(income=some(WHOLE, "Unknown", *["unknown"] * (count - 1)))
    np.testing.assert_array_equal(found.x[:, 0], some(WHOLE, *[np.nan] * count))
    assert f"{count} in income (counting 'unknown')" in found.notes[-2]


@pytest.mark.parametrize("slips", [["12o45"], ["unknwon"], [f"about {n}" for n in range(20)]])
def test_slips_among_numbers_are_refused_by_row(slips, read):
    with pytest.raises(LabError, match=f"data row 41, column 'income': '{slips[0]}'"):
        read(income=some(WHOLE, *["unknown"] * 40, *slips))


@pytest.mark.parametrize("values", [[0, 1, 2, 0, "3+"], [2, 4, "more", 2, "more"]])
def test_a_few_numbers_and_a_top_band_are_categories(values, read):
    assert read(x=values * 40).about["columns"][0]["categories"][1:] == sorted({*map(str, values)})


def test_dates_in_two_orders_and_repeated_headers_are_refused(read):
    days = [f"{13 + n % 15}/{1 + n % 12}/2023" for n in range(200)]
    with pytest.raises(LabError, match="data row 1, column 'day'"):
        read(day=some(days, *(f"3/{n}/2023" for n in range(13, 29))))
    with pytest.raises(LabError, match="data row 1, column 'income'"):
        read(income=some(WHOLE, "income", "income"))


def test_a_formula_error_is_a_counted_gap(read):
    found = read(ratio=some(NOISE, "#DIV/0!"))
    np.testing.assert_array_equal(found.x[:, 0], some(NOISE, np.nan))
    assert found.notes[-2].endswith("1 in ratio")


def test_a_bare_number_among_percentages_is_refused(read):
    with pytest.raises(LabError, match=r"data row 1, .* no % sign"):
        read(rate=some([f"{n % 90}%" for n in WHOLE], "10"))


def test_equal_instants_give_equal_times(read):
    forms = ["T14:00:00Z", "T16:00:00+02:00", " 09:00:00 -0500", " 14:00 UTC", " 02:00:00 PM"]
    found = read(at=[f"1970-01-{n % 28 + 1:02}{forms[n % 5]}" for n in range(200)])
    np.testing.assert_allclose(found.x[:, 0], np.arange(200) % 28 + 14 / 24)


def test_a_label_that_could_be_a_gap_is_never_dropped_unnamed(read):
    assert read(y=["NA", "EU", "APAC", "EU"] * 50).labels == ["APAC", "EU", "NA"]
    assert read(y=["+", "-"] * 100).labels == ["+", "-"]
    assert "'NA' in 5 rows" in read(y=some(["cat", "dog"] * 100, *["NA"] * 5)).notes[-1]
    regions = ["NA", "Europe", "Asia", "Asia"] * 50
    with pytest.raises(LabError, match="50 rows have the label 'NA'"):
        read(y=regions)
    assert read({"types": {"y": "category"}}, y=regions).labels == ["Asia", "Europe", "NA"]
    dropped = read({"missing": ["NA"]}, y=regions)
    assert (dropped.labels, np.count_nonzero(dropped.y < 0)) == (["Asia", "Europe"], 50)


def read_new(found, path, content):
    path.write_text(content)
    specs = {"data": {"options": {}}}
    about = {**found.about, "specs": specs, "stored_shape": found.x.shape[1:], "stored_type": "f8"}
    return read_unlabelled(path, about).x[:, 0]


MINUTES = RNG.integers(1, 1440, 200).tolist()


@pytest.mark.parametrize(
    ("write", "value"),
    [
        (lambda n: f"{n // 60}:{n % 60:02}", lambda n: n / 60),
        (lambda n: f"{(n // 60 - 1) % 12 + 1}:{n % 60:02} {'AP'[n // 720]}M", lambda n: n / 60),
        (lambda n: str(datetime.timedelta(minutes=3 * n)), lambda n: n / 20),
        (lambda n: str(datetime.timedelta(seconds=4 * n)).removeprefix("0:"), lambda n: n / 900),
        (lambda n: f"{n / 10} kg", lambda n: n / 10),
        (lambda n: f"{n / 10}°C".replace(".", ","), lambda n: n / 10),
        (lambda n: f"{n / 100}{'-' if n % 2 else ''}", lambda n: n / 100 * (-1) ** n),
        (lambda n: "1300+" if n > 1300 else "<99" if n < 99 else n, lambda n: np.clip(n, 99, 1300)),
    ],
)
def test_measurements_are_numbers_however_they_are_written(write, value, read, tmp_path):
    found = read(x=list(map(write, MINUTES)))
    np.testing.assert_allclose(found.x[:, 0], list(map(value, MINUTES)))
    new = read_new(found, tmp_path / "new.csv", table(x=[write(1401)], noise=[0]))
    np.testing.assert_allclose(new, value(1401))


def test_another_unit_is_refused(read):
    with pytest.raises(LabError, match="data row 1, column 'x': '9 lb'"):
        read(x=some([f"{n} kg" for n in MINUTES], "9 lb"))


def test_a_shuffled_rank_is_a_number_and_versions_and_one_odd_word_are_categories(read):
    found = read(
        standing=np.argsort(NOISE),
        release=["1.2.10", "1.3.12", "2.1.10", "3.13.12"] * 50,
        cylinders=some([4, 6, 8, 4] * 50, "rotary"),
    )
    assert [c["kind"] for c in found.about["columns"][:3]] == ["number", "category", "category"]


@pytest.mark.parametrize(("first", "last"), [(1940, 1999), (1985, 2012), (2021, 2024)])
def test_years_of_two_digits_share_one_window(first, last, read, tmp_path):
    dates = [datetime.date(first + n % (last + 1 - first), 3, 13 + n % 9) for n in range(200)]
    found = read({"dates": "day_first"}, born=[date.strftime("%d/%m/%y") for date in dates])
    np.testing.assert_array_equal(found.x[:, 0], np.array(dates, "M8[D]").astype(int))
    new = read_new(found, tmp_path / "new.csv", f"born,noise\n13/03/{(last + 3) % 100:02},0\n")
    assert new == np.datetime64(f"{last + 3}-03-13").astype(int)


def test_an_input_called_na_is_not_a_blank(read, tmp_path):
    found = read(region=["NA", "EU", "", "EU"] * 50)
    assert found.about["columns"][0]["categories"] == ["", "eu", "na"]
    assert read_new(found, tmp_path / "new.csv", "region,noise\nNA,0\n,0\n").tolist() == [2, 0]


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(("opens", "closes", "end"), [('"big', '12"', 40), ('"', '"', 11)])
def test_stray_quotes_are_refused_by_line(opens, closes, end, separator, tmp_path):
    lines = table(separator, x=NOISE, note=["ok"] * 200, y=TWO).split("\n")
    lines[10], lines[end] = lines[10].replace("ok", opens), lines[end].replace("ok", closes)
    with pytest.raises(LabError, match=f"line 11: a quote there is closed only on line {end + 1}"):
        examples(tmp_path / "d.csv", "\n".join(lines))


def test_a_cell_of_several_lines_is_read(tmp_path):
    content = table(note=["Hello, you\nand bye", "ok", "no", "ok"] * 50, y=TWO)
    assert len(examples(tmp_path / "d.csv", content).y) == 200


def test_a_second_header_is_named(tmp_path):
    with pytest.raises(LabError, match="data row 201 repeats the header"):
        examples(tmp_path / "d.csv", 2 * table(x=NOISE, y=TWO))


def test_a_folder_of_validation_images_joins_training(tmp_path):
    for at, folder in enumerate(["train/a", "train/b", "val/b", "test/a"]):
        (tmp_path / folder).mkdir(parents=True)
        Image.new("L", (4, 4), at).save(tmp_path / folder / "1.png")
    found = examples(tmp_path, target=None)
    assert (found.y.tolist(), len(found.test.y)) == ([0, 1, 1], 1)


@pytest.mark.parametrize(
    ("kind", "black", "white"),
    [
        ("f4", 0, 1),
        ("f4", -3, 3),
        ("i4", 0, 2e9),
        ("u2", 0, 4095),
        ("u2", 0, 200),
        ("u2", 3e4, 31e3),
    ],
)
def test_deep_images_keep_their_picture_and_one_scale(kind, black, white, tmp_path):
    ramp = np.linspace(0, 1, 64).reshape(8, 8)
    for name, gain in (("bright", 1), ("dim", 0.5)):
        (tmp_path / name).mkdir()
        pixels = (black + (white - black) * gain * ramp).astype(kind)
        Image.fromarray(pixels).save(tmp_path / name / "a.tif")
    found = examples(tmp_path, target=None, size=8)
    np.testing.assert_allclose(found.x, [255 * ramp, 128 * ramp], atol=3)
    about = {**found.about, "stored_shape": [8, 8], "stored_type": "uint8"}
    np.testing.assert_array_equal(read_unlabelled(tmp_path / "dim/a.tif", about).x[0], found.x[1])


def test_a_hot_pixel_does_not_darken_a_set(tmp_path):
    pixels = RNG.integers(300, size=(32, 32)).astype("u2")
    pixels[0, 0] = 65535
    (tmp_path / "cells").mkdir()
    Image.fromarray(pixels).save(tmp_path / "cells/a.png")
    assert examples(tmp_path, target=None).x.mean() > 50


@pytest.mark.parametrize(
    ("forms", "message"),
    [
        (("${}.50", "${}.50", "¥{}"), "row 3, column 'x': '¥.*one currency"),
        (("{}.5", "{}.5k"), "row 2, column 'x'.*not a number"),
        (("{}.10", "{}.10 CR"), "row 2, column 'x'.*not a number"),
        (("{} g", "{}.5 kg"), "row 1, column 'x'.*different units"),
    ],
)
def test_a_mix_of_currencies_or_units_is_refused_unless_it_is_ignored(forms, message, read):
    cells = [forms[at % len(forms)].format(n) for at, n in enumerate(WHOLE)]
    with pytest.raises(LabError, match=message):
        read(x=cells)
    assert read({"ignore": ["x"]}, x=cells).x.shape == (200, 1)


def test_durations_in_words_are_hours_and_metres_are_not(read):
    cells = some([f"{n // 60}h {n % 60}m" for n in range(60, 260)], "19h", "45m", "2 hr 6 min")
    found = read(trip=cells, length=[f"{n}m" for n in WHOLE]).x
    assert found[:4, 0] == pytest.approx([19, 0.75, 2.1, 1.05])
    assert found[:, 1].tolist() == WHOLE


def test_an_iso_week_is_its_monday(read):
    mondays = [datetime.date(2019, 12, 30) + datetime.timedelta(7 * n) for n in range(200)]
    found = read(week=[day.strftime("%G-W%V") for day in mondays]).x[:, 0]
    assert found.tolist() == [(day - datetime.date(1970, 1, 1)).days for day in mondays]
