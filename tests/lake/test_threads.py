"""`export` and `delete` work on several parts at once, in bounded memory and in a fixed order."""

import itertools
import threading

import pytest

from plymill.base import threads
from plymill.base.threads import in_threads


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(threads, "core_count", lambda: 3)


def test_every_core_works_at_once_and_results_keep_their_order():
    together = threading.Barrier(3, timeout=30)

    def square(number):
        together.wait()
        return number**2

    assert list(in_threads(square, range(6))) == [0, 1, 4, 9, 16, 25]


def test_only_a_few_items_are_taken_ahead():
    items = itertools.count()
    assert list(itertools.islice(in_threads(str, items), 2)) == ["0", "1"]
    assert next(items) == 5


def test_no_result_follows_a_failure():
    results = in_threads(lambda number: 6 // number, [2, 0, 3])
    assert next(results) == 3
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert list(results) == []
