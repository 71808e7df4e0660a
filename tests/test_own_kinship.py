"""Individuals and times that no single column names."""

import calendar
import datetime

import numpy as np
import pytest
from tables import table

from perceptlab.errors import LabError

DAYS = [datetime.date(2020, 1, 1) + datetime.timedelta(n) for n in range(1000)]


def people(rng, count=300, rows=6):
    who = rng.permutation(np.repeat(np.arange(count), rows))
    return who, {
        "age": rng.integers(18, 80, count)[who],
        "height": rng.integers(150, 200, count)[who],
        "city": rng.choice(list("ABCDEF"), count)[who],
        "x": rng.normal(size=len(who)).round(2),
        "y": (rng.normal(size=count)[who] + rng.normal(0, 0.3, len(who))).round(2),
    }


def shared(who, data):
    return set(who[data.origins["train"].place]) & set(who[data.origins["test"].place])


def inputs(data):
    return [column["name"] for column in data.about["columns"]]


@pytest.mark.parametrize(("seed", "count"), [(0, 100), (1, 300), (2, 300), (3, 2500)])
def test_traits_that_recur_together_keep_an_individual_in_one_split(seed, count, read):
    who, columns = people(np.random.default_rng(seed), count)
    data = read(columns)
    assert not shared(who, data)
    assert inputs(data) == ["age", "height", "city", "x"]
    again = read(columns, group=data.about["habits"]["group"])
    np.testing.assert_array_equal(again.test.x, data.test.x)
    assert shared(who, read(columns, group=False))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "target",
    [
        lambda own, x: own + x,
        lambda own, x: own + 5 * x,
        lambda own, x: own + 2 * x**2,
        lambda own, x: own + 2 * x > 0,
        lambda own, x: np.digitize(own + x, [-0.6, 0.6]),
    ],
)
def test_a_column_that_explains_much_of_the_target_hides_no_individual(target, seed, read):
    who, columns = people(np.random.default_rng(seed))
    assert not shared(who, read(columns | {"y": target(columns["y"], columns["x"])}))


def test_a_list_groups_a_test_file_too_and_may_not_name_the_target(read, rng, tmp_path):
    who, columns = people(rng)
    (tmp_path / "t.csv").write_text(table(**{k: v[who < 20][:60] for k, v in columns.items()}))
    data = read(columns, group=["Age", "height"], test="t.csv")
    assert not set(who[data.origins["train"].place]) & set(who[who < 20][:60])
    with pytest.raises(LabError, match="is the target"):
        read(columns, group=["age", "y"])


def test_add_writes_a_list_that_make_takes(empty, rng):
    empty.write("d.csv", table(**people(rng)[1]))
    empty.cli("add", "d.csv", "--target", "y", "--group", "age", "--group", "height")
    empty.cli("add", "d.csv", "--target", "y", "--name", "found")
    with empty.params() as params:
        assert params["files"]["d"]["group"] == ["age", "height"]
        assert params["files"]["found"]["group"] == ["age", "height", "city"]
    empty.make("RUN=found_trees")
    assert empty.metrics("found_trees")["test"]["r2"] < 0.1  # it is 0.75 in a random split


@pytest.mark.parametrize("seed", range(4))
def test_designs_related_columns_and_facts_about_places_are_no_individuals(seed, read):
    rng = np.random.default_rng(seed)
    a, b, place = rng.integers(15, size=(3, 2000)) * [[1], [1], [4]] + rng.integers(2, size=2000)
    noise, level = rng.normal(size=2000), rng.normal(size=60)
    for columns in (
        {"dose": a, "heat": b, "y": a * b + noise},
        {"length": 5 * a + b, "width": 5 * a + b + rng.integers(2, size=2000), "y": a + noise},
        {"zip": place + 100, "rent": level[place], "x": noise, "y": level[::-1][place] + noise / 9},
    ):
        assert read(columns).about["splitting"]["by"] == "rows"


@pytest.mark.parametrize("seed", range(6))
def test_a_trait_is_never_dropped_for_telling_individuals_apart(seed, read):
    rng = np.random.default_rng(seed)
    who, income = rng.permutation(np.arange(1500) // 5), rng.normal(5e4, 1e4, 300).astype(int)
    columns = {"income": income[who], "visits": rng.integers(30, size=1500)}
    columns["y"] = (income + rng.normal(0, [7e3, 2e4][seed % 2], 300) > 5e4)[who]
    named = read({"email": [f"u{n}@example.invalid" for n in who], **columns})
    assert named.about["splitting"]["group"] == "email"
    for data in (named, read(columns)):
        assert inputs(data) == ["income", "visits"]
        assert not shared(who, data)
        assert "WARNING" not in "".join(data.about["notes"])


def test_a_giveaway_is_still_named_in_grouped_rows(read, rng):
    who, columns = people(rng)
    notes = read({"user": who, "twice": 2 * columns["y"], **columns}).about["notes"]
    assert [note.split()[1] for note in notes if "alone" in note] == ["twice"]


@pytest.mark.parametrize(
    ("parts", "step"),
    [
        (lambda d: {"year": d.year, "month": d.month, "day": d.day}, 1),
        (lambda d: {"DayOfMonth": d.day, "Month": calendar.month_name[d.month], "Year": d.year}, 1),
        (lambda d: {"sold_yr": d.year, "sold_day": d.timetuple().tm_yday}, 1),
        (lambda d: {"year": d.isocalendar().year, "week": d.isocalendar().week}, 7),
        (lambda d: {"week": d.strftime("%G-W%V")}, 7),
    ],
)
def test_a_date_in_parts_orders_the_split(parts, step, read, rng):
    days = DAYS[::step]
    order, walk = rng.permutation(len(days)), rng.normal(size=len(days)).cumsum().round(2)
    columns = {name: [parts(days[at])[name] for at in order] for name in parts(days[0])}
    columns |= {"x": rng.normal(size=len(days)), "y": walk[order]}
    data = read(columns)
    train, test = (order[data.origins[name].place] for name in ("train", "test"))
    assert train.max() < test.min() == pytest.approx(0.8 * len(days), abs=1)
    again = read(columns, time=data.about["habits"]["time"])
    np.testing.assert_array_equal(again.test.x, data.test.x)
    assert read(columns | {"y": rng.normal(size=len(days))}).about["splitting"]["by"] == "rows"


def test_a_split_by_time_keeps_the_rows_of_individuals_that_nothing_names(read, rng):
    _, columns = people(rng, 100, 10)
    columns |= {"date": DAYS, "y": columns["y"] + np.arange(1000) / 1000}
    data = read(columns)
    assert (data.about["splitting"]["by"], data.about["habits"]["group"]) == ("time", None)
    assert len(data.train.y) + len(data.test.y) == 1000
