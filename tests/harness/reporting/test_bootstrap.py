import numpy as np
import pytest

from harness.reporting.bootstrap import DRAWS, Estimate, holm, over_seeds, over_seeds_and_units
from harness.reporting.sections.claims import verdict


def accuracy(correct, units=None):
    units = units or [f"image {number}" for number in range(correct.shape[1])]
    return over_seeds_and_units(units, correct.astype(float), np.ones(correct.shape))


def width(estimate):
    low, high = estimate.interval()
    return high - low


def with_p(p_value, value=1.0):
    draws = np.full(DRAWS, value)
    draws[: round(p_value / 2 * DRAWS)] *= -1
    return Estimate(value, draws)


def test_five_seeds_cover_the_true_mean_95_times_in_100():
    samples = np.random.default_rng(0).normal(0.5, 0.05, (2000, 5))
    intervals = np.array([over_seeds(seeds).interval() for seeds in samples])
    assert np.mean((intervals[:, 0] < 0.5) & (intervals[:, 1] > 0.5)) == pytest.approx(
        0.95, abs=0.015
    )


def test_one_seed_has_the_binomial_interval_and_a_unit_counts_once():
    correct = (np.arange(400) < 300)[None]
    binomial = 2 * 1.96 * np.sqrt(0.75 * 0.25 / 400)
    assert width(accuracy(correct)) == pytest.approx(binomial, rel=0.1)
    videos = [f"video {number // 10}" for number in range(4000)]
    assert width(accuracy(correct.repeat(10, 1), videos)) == pytest.approx(binomial, rel=0.1)


def test_pairing_finds_a_gain_that_is_smaller_than_either_interval():
    worse, better = (accuracy(np.tile(np.arange(400) < count, (5, 1))) for count in (300, 310))
    assert worse.interval()[1] > better.value
    assert (better - worse).p_value < 0.01
    assert (better - better).p_value == 1
    assert (accuracy(np.tile(np.arange(400) < 302, (5, 1))) - worse).p_value > 0.05


def test_holm_by_hand():
    corrected = holm([with_p(p_value) for p_value in (0.04, 0.01, 0.03, 0.9)])
    assert corrected == pytest.approx([0.09, 0.04, 0.09, 0.9], abs=0.003)


def test_verdicts():
    up, down, unclear = with_p(0.001), with_p(0.001, -1.0), with_p(0.5)
    assert verdict([[up, with_p(0.04)]], one_suffices=False) == "supported"
    assert verdict([[up, unclear]], one_suffices=False) == "inconclusive"
    assert verdict([[up], [down]], one_suffices=False) == "not supported"
    assert verdict([[up, unclear, with_p(0.04, -1.0)]], one_suffices=False) == "inconclusive"
    assert verdict([[up], [down]], one_suffices=True) == "supported"
    assert verdict([[with_p(0.04)], [down]], one_suffices=True) == "inconclusive"
    assert verdict([[up, down], [down, unclear]], one_suffices=True) == "not supported"
