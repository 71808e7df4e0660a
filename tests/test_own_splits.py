"""How the user's rows are divided, which task they make, and what becomes of wild cells."""

import datetime

import numpy as np
import pytest
from tables import table

from perceptlab.data.fences import fences, is_wild
from perceptlab.data.identity import shared_rows
from perceptlab.data.readers.chronology import ALARM, likeness
from perceptlab.data.readers.copies import first_record
from perceptlab.data.readers.examples import Examples
from perceptlab.data.readers.intake import build_dataset, split_examples
from perceptlab.data.readers.options import FileOptions
from perceptlab.data.readers.unlabelled import read_unlabelled
from perceptlab.data.transforms import fit_transform, transform
from perceptlab.errors import LabError
from perceptlab.lab.adding import add_data
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import check_outline
from perceptlab.options import RunOptions

TEST, VALIDATION, LEFT_OUT = 100, 50, -1


def split(x, y, labels="abc", groups=None, **options):
    examples = Examples(x, labels and list(labels), y, groups=groups)
    if x.ndim == 2:
        examples.about["columns"] = [{"name": str(n), "kind": "number"} for n in range(x.shape[1])]
    return split_examples(examples, FileOptions(path="frame", **options))


def seats(data, rows):
    """Each row's fold, or its split."""
    found = np.full(rows, LEFT_OUT)
    for name, origin in data.origins.items():
        found[origin.place] = (
            origin.fold + {"train": 0, "validation": VALIDATION, "test": TEST}[name]
        )
    return found


def notes(data):
    return "\n".join(data.about["notes"])


def days(numbers):
    return list(map(str, np.datetime64("2020-01-01") + np.asarray(numbers)))


def together(keys, found):
    kept = found != LEFT_OUT
    return len(set(zip(keys[kept], found[kept], strict=True))) == len(set(keys[kept]))


@pytest.mark.parametrize("seed", range(12))
def test_a_seat_depends_on_no_input_no_later_row_and_no_class_name(seed):
    rng = np.random.default_rng(seed)
    numeric, grouped = seed % 2, seed % 3 == 0
    x, y = rng.normal(size=(400, 3)), rng.normal(size=400) if numeric else rng.integers(3, size=400)
    groups = rng.integers(150, size=400).astype(str) if grouped else None
    options = {"seed": seed, **({"validation": 0.15} if seed % 4 == 0 else {})}
    whole = split(x, y, None if numeric else "abc", groups, **options)
    rows = int(rng.integers(60, 400))
    other = rng.integers(2, size=(rows, 1)).astype(float)
    fewer = groups[:rows] if grouped else None
    start = split(other, y[:rows], None if numeric else "zyx", fewer, **options)
    np.testing.assert_array_equal(seats(whole, 400)[:rows], seats(start, rows))
    assert shared_rows(whole.about["prefixes"]["test"], start.about["prefixes"]["test"]) == rows


def test_splits_are_stratified_and_the_test_rows_do_not_depend_on_the_folds(rng):
    x, y = rng.normal(size=(1000, 2)), rng.permutation(np.repeat([0, 1, 2], [800, 150, 50]))
    data = split(x, y)
    assert (data.folds, data.validation) == (5, None)
    assert np.bincount(data.test.y).tolist() == [160, 30, 10]
    for fold in range(5):
        counts = np.bincount(data.train.y[data.origins["train"].fold == fold])
        np.testing.assert_allclose(counts, [128, 24, 8], atol=2)
    for options in ({"folds": 3}, {"validation": 0.1}):
        np.testing.assert_array_equal(split(x, y, **options).test.x, data.test.x)
    assert len(split(x, y, validation=0.1).validation.y) == 100
    assert (split(x, y, seed=1).test.x != data.test.x).any()
    assert split(x, y, test_share=0).test is None


def test_large_tables_and_images_keep_one_split(rng):
    assert split(rng.normal(size=(70_000, 1)), rng.integers(3, size=70_000)).folds == 0
    images = rng.integers(256, size=(50, 2, 2), dtype=np.uint8)
    found = seats(split(np.tile(images, (2, 1, 1)), np.arange(100) % 2), 100)
    assert set(found) == {0, VALIDATION, TEST}
    np.testing.assert_array_equal(found[:50], found[50:])


@pytest.mark.parametrize("seed", range(10))
def test_ten_rows_fill_every_fold_and_a_tiny_class_stays_in_training(seed):
    rng = np.random.default_rng(seed)
    data = split(rng.normal(size=(10, 2)), rng.permutation([0] * 4 + [1] * 4 + [2] * 2), seed=seed)
    assert set(data.origins["train"].fold) == set(range(5))
    assert set(data.test.y) <= {0, 1}
    assert "stay in training: 'c'" in notes(data)
    with pytest.raises(LabError, match="too small"):
        split(rng.normal(size=(4, 2)), np.arange(4) % 2)


@pytest.mark.parametrize("copied", [1, 200])
def test_copies_follow_their_original_and_shift_no_other_row(copied, rng):
    x, y = rng.normal(size=(500, 6)), rng.integers(2, size=500)
    before = seats(split(x, y), 500)
    x[250 : 250 + copied], before[250 : 250 + copied] = x[:copied], before[:copied]
    np.testing.assert_array_equal(seats(split(x, y), 500), before)


@pytest.mark.parametrize(("columns", "noise"), [(2, 1), (12, 1), (20, 1), (30, 0.02), (30, 0)])
def test_rows_that_are_equal_by_chance_are_not_copies(columns, noise, rng):
    x = rng.integers(2, size=(8, columns))[rng.integers(8, size=4000)]
    x = np.where(rng.random(x.shape) < noise, rng.integers(2, size=x.shape), x).astype(float)
    assert np.mean(first_record(list(x.T), [True] * columns) != np.arange(4000)) < 0.002


def test_copies_are_judged_whatever_is_ignored(read, rng):
    columns = {name: np.tile(rng.normal(size=100).round(4), 2) for name in "abc"}
    columns |= {"id": range(200), "d": [1, 2] * 100, "y": np.tile(rng.integers(2, size=100), 2)}
    found = seats(read(columns), 200)
    np.testing.assert_array_equal(found[:100], found[100:])
    np.testing.assert_array_equal(seats(read(columns, ignore=list("abc")), 200), found)


def test_a_test_file_costs_training_no_rows_that_are_equal_by_chance(read, rng, tmp_path):
    columns = {name: rng.integers(2, size=100) for name in "aby"}
    (tmp_path / "later.csv").write_text(table(**columns))
    data = read(columns, test="later.csv")
    assert len(data.train.y) == 100
    assert data.origins["test"].place.tolist() == list(range(100))


@pytest.mark.parametrize(
    ("name", "form", "options"),
    [
        ("patient_id", "{}", {}),
        ("tag", "K{}", {}),
        ("who", "{}", {}),
        ("user", "u{}", {"ignore": ["user"]}),
    ],
)
def test_a_repeated_identifier_groups_the_splits(name, form, options, read, rng):
    who = rng.permutation(np.arange(600) // 6)
    columns = {name: list(map(form.format, who)), "x": rng.normal(size=600)}
    columns["y"] = rng.integers(2, size=100)[who]
    data = read(columns, **options)
    assert (data.about["splitting"]["by"], data.about["splitting"]["column"]) == ("group", name)
    assert together(who, seats(data, 600))
    assert len(set(data.origins["test"].draw)) == len(data.test.y) // 6
    assert [column["name"] for column in data.about["columns"]] == ["x"]
    assert f"WARNING: rows share their {name}" in notes(read(columns, group=False))


def test_add_writes_down_what_it_decided(rng, tmp_path):
    lab = Lab(tmp_path)
    lab.params.write_text("datasets: {}\nfiles: {}\nruns: {}\n")
    columns = {"user": np.arange(90) // 3, "x": rng.normal(size=90), "y": rng.normal(size=90)}
    (tmp_path / "d.csv").write_text(table(**columns))
    add_data(lab, tmp_path / "d.csv", None, {"target": "y"})
    entry = check_outline(lab.params.read_bytes())["files"]["d"]
    assert (entry["task"], entry["group"], entry["time"]) == ("regression", "user", False)


def test_categories_and_quantities_group_nothing(read, rng):
    age, region = rng.integers(18, 90, size=600), [f"r{n}" for n in rng.integers(40, size=600)]
    others = {
        "rating": [f"{'ABCDEFG'[n % 7]}{n % 5}" for n in age],
        "issued": [f"{['Jan', 'May', 'Oct'][n % 3]}-{2000 + n // 3}" for n in age],
    }
    for y in (age + rng.normal(size=600), age > 50):
        splitting = read({"age": age, "region": region, **others, "y": y}).about["splitting"]
        assert splitting["group"] is None


def test_spells_in_time_hold_out_the_latest_rows(read, rng):
    day = rng.permutation(np.arange(600) // 3)
    columns = {"day": ["", *days(day[1:])], "x": rng.normal(size=600)}
    columns["y"] = rng.integers(2, size=20)[day // 10]
    data = read(columns)
    found = seats(data, 600)
    assert (found[0], set(found)) == (0, {*range(6), TEST})
    assert (np.diff(found[1:][np.argsort(day[1:])]) >= 0).all()
    assert together(day[1:], found[1:])
    assert len(set(data.origins["test"].draw)) == 10
    assert len(set(data.origins["train"].draw)) == 21
    np.testing.assert_array_equal(seats(read(columns, ignore=["day"]), 600), found)
    found = seats(read(columns, validation=0.1), 600)
    assert (np.diff(found[1:][np.argsort(day[1:])]) >= 0).all()
    assert "WARNING: rows close in day" in notes(read(columns, time=False))
    assert read(columns, time="x").about["splitting"]["column"] == "x"


def test_chance_and_groups_raise_few_alarms_of_time(rng):
    times, alarms = np.arange(300.0), 0
    for trial in range(300):
        draws = np.arange(300) // (1 + trial % 3 * 3)
        y = rng.normal(size=300) if trial % 2 else rng.integers(2, size=300)
        alarms += likeness(times, y[draws], trial % 2, draws) > ALARM
    assert alarms <= 3


def test_with_groups_and_time_neither_straddles_a_split(read, rng):
    who = np.arange(900) // 3
    day = who + rng.integers(8, size=900)
    y = who // 15 % 2
    found = seats(read({"user": who, "day": days(day), "x": rng.normal(size=900), "y": y}), 900)
    assert together(who, found)
    assert day[found == TEST].min() > day[(found >= 0) & (found < TEST)].max()


def test_groups_that_span_all_the_time_still_fill_every_split(read, rng):
    day, who = np.divmod(np.arange(1000), 10)
    columns = {"user": who, "day": days(day), "x": rng.normal(size=1000)}
    found = seats(read(columns | {"y": day + rng.normal(size=1000)}), 1000)
    assert together(who, found)
    assert day[found == 0].max() < day[found == VALIDATION].min() < day[found == TEST].min()


@pytest.mark.parametrize(
    ("y", "options", "classes"),
    [
        (np.arange(120) % 12, {}, 12),
        (np.arange(120) % 12, {"task": "regression"}, 0),
        (np.arange(120) % 40, {}, 0),
        (np.arange(120) % 40, {"task": "classification"}, 40),
        ([*np.arange(119) % 5, 9], {}, 6),
        ([*np.arange(119) % 20, 25], {}, 0),
        ([f"${n}" for n in np.arange(120) % 4], {}, 4),
        ([f"${1000 + 7 * n:,}.50" for n in range(120)], {}, 0),
    ],
)
def test_the_task(y, options, classes, read, rng):
    data = read({"x": rng.normal(size=120), "y": y}, **options)
    assert len(data.classes) == classes
    assert f"the task is {'classification' if classes else 'regression'}" in notes(data)


def test_arrays_may_have_numbers_as_targets(rng, tmp_path):
    x, y = rng.normal(size=(60, 2)), rng.normal(size=60)
    np.savez(tmp_path / "d.npz", x=x[:57], y=y[:57], x_test=x[57:], y_test=y[57:])
    np.testing.assert_array_equal(build_dataset(tmp_path, FileOptions(path="d.npz")).test.y, y[57:])


def test_a_wild_target_is_left_out_and_a_giveaway_is_named(read, rng):
    y = rng.normal(size=200).round(3)
    data = read({"x": rng.normal(size=200), "twice": 2 * y, "y": [*y[:6], -9999, *y[7:]]})
    assert np.flatnonzero(seats(data, 200) == LEFT_OUT).tolist() == [6]
    assert "left out data row 7" in notes(data)
    assert notes(data).count("WARNING") == notes(data).count("WARNING: twice alone") == 1


def test_fences_catch_codes_and_spare_heavy_tails(rng):
    for tame, wild in (
        (rng.normal(size=99), [999999, -9999, 1e12]),
        (rng.integers(18, 90, size=300), [999] * 40),
        (rng.integers(2, size=50), [999]),
    ):
        values = np.array([*tame, *wild], float)
        assert values[is_wild(values, fences(values))].tolist() == wild
    for values in (
        *rng.lognormal(sigma=1.5, size=(20, 500)),
        np.where(rng.random(500) < 0.9, 0, rng.lognormal(size=500)),
        np.where(rng.random(500) < 0.03, 0, rng.normal(5000, 10, size=500)),
    ):
        assert not is_wild(values, fences(values)).any()


def test_a_wild_cell_is_named_and_becomes_a_gap(read, rng, tmp_path):
    x = [999999, *rng.normal(size=99).round(3)]
    data = read({"x": x, "y": rng.integers(2, size=100)})
    assert "x is wild, far from all its other values, in data row 1" in notes(data)
    assert "999999" not in notes(data)
    steps = fit_transform(data, RunOptions.model_construct(inputs="standardize"))
    inputs = transform(steps, np.array([[999999.0], [np.nan], [1.0]]))
    np.testing.assert_array_equal(inputs[0], inputs[1])
    assert 0.7 < inputs[2, 0] < 1.4
    raw = fit_transform(data, RunOptions.model_construct(inputs="raw"))
    assert transform(raw, data.train.x).max() == 999999
    about = {**data.about, "stored_shape": [1], "stored_type": "float64", "inputs": {"t.csv": ""}}
    (note,) = read_unlabelled(np.array([[0.0], [40.0]]), about).doubts
    assert note.startswith("x lies far outside what training saw in data row 2:")


def test_only_the_categories_of_the_training_rows_become_inputs(read, rng):
    data = read({"c": rng.choice(["p", "q"], 60), "y": rng.integers(2, size=60)})
    data.train.x[:] = 2
    assert fit_transform(data, RunOptions.model_construct(inputs="raw"))["codes"].tolist() == [2]


def test_large_targets_of_a_kind_of_their_own_stay_and_a_code_goes(read, rng):
    bulk, y = np.arange(600) % 25 == 0, rng.uniform(10, 100, 600).round(2)
    for large in (5000 + y, 5000):
        data = read({"bulk": bulk, "y": np.where(bulk, large, y)})
        assert LEFT_OUT not in seats(data, 600)
    data = read({"bulk": bulk, "y": np.where(bulk, -999, 2 * y)})
    assert ((seats(data, 600) == LEFT_OUT) == bulk).all()


def test_a_whole_number_that_decides_the_target_is_no_group(read, rng):
    for _ in range(5):
        km = rng.integers(1, 80, 1500)
        data = read({"km": km, "y": (2 * km + rng.normal(size=1500)).round(2)})
        assert data.about["splitting"]["by"] == "rows"


@pytest.mark.parametrize(
    "spell",
    [
        *(
            lambda day, form=form: day.strftime(form)
            for form in ("%Y-%m", "%b %Y", "%B %Y", "%m/%Y", "%Y%m%d", "%Y%m")
        ),
        lambda day: f"{day.year}Q{day.month // 3 + 1}",
        lambda day: f"Q{day.month // 3 + 1} {day.year}",
        lambda day: (day - datetime.date(1970, 1, 1)).days * 86400,
    ],
)
def test_months_quarters_and_dates_written_as_numbers_order_the_split(spell, read, rng):
    dates = [spell(datetime.date(2000 + n // 4, 1 + n % 4 * 3, 1)) for n in range(150)]
    walks = rng.normal(size=(2, 150)).cumsum(1).round(3)
    data = read({"date": dates, "x": walks[0], "y": walks[1]})
    assert data.origins["test"].place.tolist() == list(range(120, 150))


def test_seasons_are_no_months(read, rng):
    seasons = [f"{year}-{year % 100 + 1:02}" for year in rng.integers(2000, 2014, 300)]
    (column,) = read({"season": seasons, "y": rng.integers(2, size=300)}).about["columns"]
    assert column["kind"] == "category"


def test_an_oversampled_class_is_copies_even_where_chance_makes_equal_rows(read, rng):
    x, y = rng.integers([60, 2, 8, 4], size=(1000, 4)), rng.random(1000) < 0.1
    rows = rng.permutation(np.hstack([np.arange(1000), *[np.flatnonzero(y)] * 7]))
    data = read({**dict(zip("abcd", x[rows].T, strict=True)), "y": y[rows]}, group=False)
    found = seats(data, len(rows))
    assert all(len(set(found[rows == row])) == 1 for row in np.flatnonzero(y))
