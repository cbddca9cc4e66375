import numpy as np
import pytest

from plymill.studies.fidelity.bootstrap import Bootstrap, Ratio


def resampled(*batches, seed=0):
    bootstrap = Bootstrap(1, seed)
    for pairs in batches:
        bootstrap.add(np.array(pairs, float).reshape(-1, 1, 2))
    return bootstrap


VALUES = np.random.default_rng(1).normal(5, 2, 400)
PAIRS = [(value, 1) for value in VALUES]


def test_the_interval_of_a_mean_is_the_textbook_one():
    (ratio,) = resampled(PAIRS).ratios()
    margin = 1.96 * VALUES.std() / 20
    assert ratio.value == pytest.approx(VALUES.mean())
    assert ratio.low == pytest.approx(VALUES.mean() - margin, abs=0.1 * margin)
    assert ratio.high == pytest.approx(VALUES.mean() + margin, abs=0.1 * margin)


def test_games_are_resampled_whole_so_that_like_moves_do_not_narrow_the_interval():
    fifty_moves_each = [(50 * value, 50) for value in VALUES]
    assert resampled(fifty_moves_each).ratios() == resampled(PAIRS).ratios()


def test_the_seed_decides_the_interval_and_the_batches_do_not():
    whole = resampled(PAIRS).ratios()
    assert resampled(PAIRS[:7], PAIRS[7:]).ratios() == whole
    assert resampled(PAIRS, seed=1).ratios() != whole


def test_a_difference_is_paired():
    shifted = resampled([(value + 1, 1) for value in VALUES])
    assert shifted.ratios(minus=resampled(PAIRS)) == [Ratio(1, 1, 1)]


def test_what_cannot_be_known_is_none():
    assert resampled([(0, 0)] * 20).ratios() == [Ratio(None)]
    assert resampled([(3, 2)] * 9).ratios() == [Ratio(1.5)]
