"""The verdict's arithmetic: against SciPy, and in simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from perceptlab.results.statistics import ALPHA, difference, holm

TRIALS = 1000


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
    assert alarm_rate(examples, seeds, wobble, quirks) <= ALPHA + 2 * (0.05 * 0.95 / TRIALS) ** 0.5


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
    assert (
        difference(np.zeros((1, 3)), np.ones((1, 3))).p_value > ALPHA
    )  # three examples prove nothing


def test_the_seeds_asked_for_usually_settle_it():
    rng = np.random.default_rng(2)
    first = difference(*simulated(rng, 20_000, 5, 0.4, 0, gain=0.3))
    needed = first.seeds_needed()
    assert first.p_value > ALPHA
    assert needed > 5
    spread, shape = (first.seed_variance / 2) ** 0.5, (needed, 1)
    redone = [
        difference(
            *(rng.normal(mean, spread, shape) * np.ones(5000) for mean in (0, first.estimate))
        )
        for _ in range(200)
    ]
    assert 0.7 < np.mean([found.p_value < ALPHA for found in redone]) < 0.97
    assert difference(*simulated(rng, 40, 5, 0.01, 3)).seeds_needed() is None


@given(st.integers(0, 10**6), st.integers(1, 300), st.integers(1, 6), st.floats(-1, 1))
def test_swapping_the_sides_mirrors_the_result(seed, examples, seeds, gain):
    a, b = simulated(np.random.default_rng(seed), examples, seeds, 0.3, 1, gain)
    there, back = difference(a, b), difference(b, a)
    assert there.p_value == pytest.approx(back.p_value)
    assert there.interval == pytest.approx((-back.interval[1], -back.interval[0]))
    assert (there.p_value < ALPHA) == (there.interval[0] * there.interval[1] > 0)


@given(st.integers(0, 999), st.integers(1, 70), st.integers(1, 9))
def test_stored_answers_keep_each_seeds_accuracy_by_class(seed, examples, seeds):
    rng = np.random.default_rng(seed)
    right, y = rng.random((seeds, examples)) < 0.7, rng.integers(4, size=examples)
    split = {"right": pack_answers(right, y), "support": np.bincount(y), "accuracy": range(seeds)}
    balanced = np.mean([right[:, y == label].mean(1) for label in set(y)], axis=0)
    found = weigh(unpack_answers(split), split["support"], "balanced_accuracy").mean(1)
    np.testing.assert_allclose(found, balanced)
