from plymill.pipeline.coordinator.pace import Pace
from plymill.schemas.tasks import TaskStats


def taking(seconds):
    return TaskStats(None, seconds, seconds)


def test_shards_start_small_and_grow_to_half_a_minute_of_work():
    pace, sizes = Pace(None), []
    for _ in range(4):
        sizes.append(pace.shard_games(slots=2))
        pace.record(sizes[-1], taking(sizes[-1] * 0.25))
    assert sizes == [2, 32, 120, 120]


def test_the_last_shards_shrink_so_that_no_core_waits_for_another():
    pace = Pace(None)
    pace.record(30, taking(30))
    assert [pace.shard_games(slots=2, left=left) for left in (1000, 80, 3)] == [30, 10, 1]
    assert pace.shard_games(slots=1, left=80) == 30


def test_a_given_shard_size_is_kept():
    pace = Pace(7)
    pace.record(7, taking(1000))
    assert pace.shard_games(slots=2, left=8) == 7


def test_a_large_cluster_gets_longer_shards_so_that_ten_end_each_second():
    pace = Pace(None)
    pace.record(240, taking(30))
    assert [pace.shard_games(slots) for slots in (300, 1000)] == [240, 800]
