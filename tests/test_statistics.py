"""The metrics and the verdict's arithmetic: against scikit-learn and SciPy, and in simulation."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics

from perceptlab.results import statistics
from perceptlab.results.evidence import gather, read_evidence
from perceptlab.results.metrics import METRICS
from perceptlab.results.statistics import ALPHA, holm, plausible_range
from perceptlab.training.goals import goal_for

TRIALS = 1000
DOUBT = (0.05 * 0.95 / TRIALS) ** 0.5  # the standard error of a simulated rate
AT_MOST = ALPHA + 2 * DOUBT


def evidence(credit, name="accuracy", **rows):
    count = credit.shape[1]
    return gather({name: credit}, {"y": np.zeros(count), "place": np.arange(count), **rows})


def difference(before, after, **rows):
    return statistics.difference(
        evidence(before, **rows), evidence(after, **rows), METRICS["accuracy"]
    )


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_the_metrics_of_classes_are_scikit_learns_even_with_ties(seed, classes):
    rng, y = np.random.default_rng(seed), np.arange(60) % classes
    y[:20] = 0
    p = special.softmax(rng.integers(3, size=(60, classes)) + np.eye(classes)[y], axis=1)
    credits = goal_for(list("abcd")[:classes]).credits(y, p, True, ranked=True)
    truth, scores = (y, p[:, 1]) if classes == 2 else (np.eye(classes)[y], p)
    assert {name: credit.mean() for name, credit in credits.items()} == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, p.argmax(1)),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, p.argmax(1)),
            "log_loss": metrics.log_loss(y, p),
            "auc": metrics.roc_auc_score(truth, scores),
            "average_precision": metrics.average_precision_score(truth, scores),
        }
    )


@pytest.mark.parametrize("name", METRICS)
def test_each_metric_gives_five_percent_false_alarms_and_sees_a_real_gain(name):
    numbers, rng = name in ("rmse", "mae", "r2"), np.random.default_rng(0)
    goal = goal_for([] if numbers else ["no", "yes"])

    def alarm(noise):
        y = rng.normal(size=400) if numbers else (rng.random(400) < 0.3) * 1
        seen = [y + spread * rng.normal(size=400) for spread in (1, noise)]
        answers = [s[:, None] if numbers else special.softmax(np.c_[1 - s, s], 1) for s in seen]
        credits = [goal.credits(y, a, True, ranked=True) for a in answers]
        sides = [gather({k: c[None] for k, c in each.items()}, {"y": y}) for each in credits]
        return statistics.difference(*sides, METRICS[name]).p_value < ALPHA

    assert 0.025 < np.mean([alarm(1) for _ in range(TRIALS)]) <= ALPHA + 3 * DOUBT
    assert np.mean([alarm(0.3) for _ in range(50)]) > 0.8


def test_a_group_counts_as_one_draw():
    rng, draw = np.random.default_rng(0), np.arange(400) // 10
    pairs = [rng.normal(size=(2, 1, 40))[..., draw] for _ in range(TRIALS)]
    assert np.mean([difference(*pair).p_value < ALPHA for pair in pairs[:200]]) > 0.4
    assert np.mean([difference(*pair, draw=draw).p_value < ALPHA for pair in pairs]) <= AT_MOST


def simulated(rng, examples, seeds, wobble, quirks, gain=0.0):
    """Two methods on a new test set. Examples vary in difficulty, each method has `quirks` of
    its own on each example, and each seed is luckier or less so by `wobble`."""
    ease = rng.normal(3, 2.5, examples)

    def method(skill):
        odds = ease + quirks * rng.normal(size=examples) + skill
        chance = special.expit(odds + wobble * rng.normal(size=(seeds, 1)))
        return (rng.random(chance.shape) < chance).astype(float)

    return method(0.0), method(gain)


def alarm_rate(*arguments, **more):
    rng = np.random.default_rng(0)
    return np.mean(
        [difference(*simulated(rng, *arguments, **more)).p_value < ALPHA for _ in range(TRIALS)]
    )


@pytest.mark.parametrize(
    ("examples", "seeds", "wobble", "quirks"),
    [
        (4000, 5, 0.17, 0),
        (4000, 5, 0.17, 1),
        (4000, 3, 0.5, 1),
        (2000, 5, 0, 2),
        (50, 5, 0.17, 1),
        (30, 1, 0, 2),
        (500, 20, 0.1, 2),
    ],
)
def test_false_alarms_stay_at_five_percent(examples, seeds, wobble, quirks):
    """A wobble of 0.17 is the lesson's seed spread of 1.4 points."""
    assert alarm_rate(examples, seeds, wobble, quirks) <= AT_MOST


def test_a_real_gain_of_four_points_is_usually_seen():
    assert alarm_rate(4000, 5, 0.17, 0.5, gain=0.55) > 0.8


def test_ten_runs_at_once_still_give_five_percent():
    rng = np.random.default_rng(1)
    p_values = [
        [difference(*simulated(rng, 300, 5, 0.5, 2)).p_value for _ in range(10)] for _ in range(400)
    ]
    assert np.mean([min(family) < ALPHA for family in p_values]) > 0.15
    assert np.mean([min(holm(family)) < ALPHA for family in p_values]) <= 0.07


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_with_endless_examples_it_is_welchs_test():
    a, b = np.array([0.82, 0.85, 0.83, 0.845]), np.array([0.86, 0.85, 0.87, 0.88, 0.855])
    found = difference(*(np.repeat(side[:, None], 10**6, axis=1) for side in (a, b)))
    welch = stats.ttest_ind(b, a, equal_var=False)
    assert found.p_value == pytest.approx(welch.pvalue, rel=1e-3)
    assert found.interval == pytest.approx(tuple(welch.confidence_interval()), rel=1e-3)


def test_with_no_seeds_it_is_mcnemars_test():
    before, after = np.zeros((2, 1, 5000))
    before[0, :30], after[0, 30:80] = 1, 1
    assert difference(before, after).p_value == pytest.approx(
        stats.chi2.sf(20**2 / 80, 1), rel=0.01
    )
    assert difference(np.zeros((1, 3)), np.ones((1, 3))).p_value > ALPHA  # three prove nothing


def test_the_seeds_asked_for_settle_it_four_times_in_five():
    """The spread is estimated from five seeds, and the new seeds have the true one."""
    rng, settled = np.random.default_rng(2), []

    def seeds(count, gain):
        return rng.normal(gain, 1, (count, 1)) * np.ones(500)

    while len(settled) < 300:
        first = difference(seeds(5, 0), seeds(5, 1))
        if first.p_value > ALPHA and (needed := first.seeds_needed()) and needed < 200:
            settled.append(difference(seeds(needed, 0), seeds(needed, first.estimate)).p_value)
    assert 0.78 < np.mean(np.array(settled) < ALPHA) < 0.97
    assert difference(*simulated(rng, 40, 5, 0.01, 3)).seeds_needed() is None


@given(st.integers(0, 10**6), st.integers(1, 300), st.integers(1, 6), st.floats(-1, 1))
def test_swapping_the_sides_mirrors_the_result(seed, examples, seeds, gain):
    a, b = simulated(np.random.default_rng(seed), examples, seeds, 0.3, 1, gain)
    there, back = difference(a, b), difference(b, a)
    assert there.p_value == pytest.approx(back.p_value)
    assert there.interval == pytest.approx((-back.interval[1], -back.interval[0]))
    assert (there.p_value < ALPHA) == (there.interval[0] * there.interval[1] > 0)


def test_appended_rows_are_left_out_of_the_comparison():
    old = np.random.default_rng(0).exponential(size=(1, 500))
    longer = np.hstack([old, 100 + old])
    sides = (read_evidence(evidence(c, "squared_error").stored()) for c in (old, longer))
    found = statistics.difference(*sides, METRICS["rmse"])
    assert found.rows == 500
    assert found.after.mean() == pytest.approx(old.mean() ** 0.5, rel=2e-3)


def test_a_large_split_is_stored_small_and_keeps_its_power():
    rng, names = np.random.default_rng(0), ("accuracy", "log_loss", "auc", "average_precision")
    rows = {"y": np.zeros(400_000), "place": np.arange(400_000) * 5}
    credits = [{name: rng.normal(mean, 1, (1, 400_000)) for name in names} for mean in (1, 1.01)]
    stored = [json.dumps(gather(side, rows).stored()) for side in credits]
    assert len(stored[0]) < 140_000
    found = statistics.difference(*(read_evidence(json.loads(s)) for s in stored), METRICS["auc"])
    assert found.variance == pytest.approx(2 / 400_000, rel=0.05)
    assert found.estimate == pytest.approx(credits[1]["auc"].mean() - credits[0]["auc"].mean())


def test_a_score_knows_its_own_uncertainty():
    for right, rows in ((2, 2), (70, 100)):
        found = plausible_range(
            evidence((np.arange(rows) < right)[None] * 1.0), METRICS["accuracy"]
        )
        wilson = stats.binomtest(right, rows).proportion_ci(method="wilson")
        assert found == pytest.approx(tuple(wilson), abs=1e-3)
    errors = np.random.default_rng(0).normal(0, 3, (TRIALS, 1, 30))
    ranges = [plausible_range(evidence(e**2, "squared_error"), METRICS["rmse"]) for e in errors]
    assert 0.92 < np.mean([low < 3 < high for low, high in ranges]) < 0.98
