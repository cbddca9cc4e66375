import functools
import gzip
import hashlib

import pytest

import plymill
from plymill.pipeline.coordinator import request
from plymill.pipeline.coordinator.sinks import sink
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.tasks import Outcome, TaskNotice
from tests.harness.dumps import contents, dump, game, globbed, movetext, staged
from tests.harness.inline import grade_embedded, shard_ids

ILLEGAL = "1. e4 { [%eval 0.2] } e5 2. Ke3"


@pytest.fixture
def lake(tmp_path):
    return tmp_path / "lake"


@pytest.fixture
def sent():
    """An intercept that notes every game which reaches a worker."""

    class Sent(list):
        def __call__(self, area, ref):
            self.extend(shard_ids(area, ref))

    return Sent()


def counts(summary):
    terms = ("seen", "graded", "already_in_lake", "filtered", "rejected", "pending")
    return tuple(getattr(summary, term) for term in terms)


def test_every_game_is_accounted_for_and_a_second_call_searches_nothing(tmp_path, lake, sent):
    plain, bad = game(7, moves=movetext(7, evals=False)), game(8, moves=ILLEGAL)
    games = dump(tmp_path / "a.pgn", [1, 2, plain, bad, 3, 1])
    first = grade_embedded(games, lake, intercept=sent)
    assert counts(first) == (6, 3, 1, 1, 1, 0)
    assert first.filtered_by_reason == {"no_evals": 1}
    assert first.rejected_by_reason == {"illegal_move": 1}
    before = contents(lake)

    second = grade_embedded(games, lake, intercept=sent)
    assert counts(second) == (6, 0, 4, 1, 1, 0)
    assert second.run == first.run
    assert sent == ["g0000001", "g0000002", "g0000008", "g0000003"]
    assert contents(lake) == before
    assert staged(lake) == []


@pytest.mark.slow
def test_renamed_recompressed_grown_and_overlapping_dumps_cost_only_their_new_games(
    tmp_path, lake, sent
):
    original = dump(tmp_path / "a.pgn", range(4))
    (tmp_path / "b.pgn.gz").write_bytes(gzip.compress(original.read_bytes()))
    grown, overlap = dump(tmp_path / "c.pgn", range(6)), dump(tmp_path / "d.pgn", range(5, 8))
    summaries = [
        grade_embedded(path, lake, intercept=sent)
        for path in (original, tmp_path / "b.pgn.gz", grown, overlap)
    ]
    assert [(s.graded, s.already_in_lake) for s in summaries] == [(4, 0), (0, 4), (2, 4), (2, 1)]
    assert sent == [f"g{number:07}" for number in range(8)]
    members = globbed(lake, "run_games", "run, game_id")
    assert [sum(run == s.run for run, _ in members) for s in summaries] == [4, 4, 6, 3]


def test_a_reformatted_or_redated_copy_is_the_same_game(tmp_path, lake):
    grade_embedded(dump(tmp_path / "a.pgn", [game(1, moves="1. Nf3 { [%eval 0.1] } d5")]), lake)
    copy = game(1, moves="1.g1f3 {[%eval 0.1] fine} d7d5", date="2023.01.01")
    summary = grade_embedded(dump(tmp_path / "b.pgn", [copy]), lake)
    assert counts(summary) == (1, 0, 1, 0, 0, 0)
    with plymill.connect(lake, run=summary.run) as connection:
        assert connection.sql("SELECT game_id FROM games").fetchall() == [("g0000001",)]


@pytest.mark.parametrize("files", [1, 2])
def test_one_id_with_two_games_is_reported_not_dropped(tmp_path, lake, files):
    first, other = game(1), game(1, moves=movetext(2))
    for number, games in enumerate([[first, other]] if files == 1 else [[first], [other]]):
        summary = grade_embedded(dump(tmp_path / f"{number}.pgn", games), lake)
    assert summary.rejected_by_reason == {"id_conflict": 1}
    [(reason, text)] = globbed(lake, "rejects", "reason, text")
    assert (reason, text.strip()) == ("id_conflict", other.strip())
    assert globbed(lake, "games", "game_id, byte_offset") == [("g0000001", 0)]


def test_a_good_copy_is_graded_although_a_broken_one_came_first(tmp_path, lake):
    games = dump(tmp_path / "a.pgn", [game(1, moves=ILLEGAL), game(1, moves=ILLEGAL), 1, 1])
    assert counts(grade_embedded(games, lake)) == (4, 1, 1, 0, 2, 0)


def test_identical_broken_copies_share_one_search_and_one_commit(tmp_path, lake, sent):
    broken = [game(1, moves=ILLEGAL), game(2, moves="1. e4 { [%eval 0.2] } what")]
    summary = grade_embedded(dump(tmp_path / "a.pgn", broken * 20), lake, intercept=sent)
    assert summary.rejected_by_reason == {"illegal_move": 20, "unknown_token": 20}
    assert (sent, Lake.open(lake).state.number) == (["g0000001", "g0000002"], 1)
    assert len(set(globbed(lake, "rejects", "byte_offset"))) == 40
    assert len(set(globbed(lake, "rejects", "game_id, reason, detail, text"))) == 2


def test_a_commit_does_not_reread_the_rejects_of_all_before_it(tmp_path, lake, monkeypatch):
    games = dump(tmp_path / "a.pgn", [game(n, moves=ILLEGAL) for n in range(8)])
    reads, read = [], Lake.read

    def watched(self, file, *columns):
        reads.append(file.path)
        return read(self, file, *columns)

    monkeypatch.setattr(Lake, "read", watched)
    monkeypatch.setattr(sink, "MAX_RESULTS", 1)
    grade_embedded(games, lake, shard_games=1)
    # Files, not commits: the run's last commit may or may not have rejects left to write.
    written = Lake.open(lake).state.files_of("rejects")
    assert len(reads) == len(set(reads)) == len(written) - 1 > 0
    assert grade_embedded(games, lake, shard_games=3, min_rating=1).rejected == 8
    assert len(globbed(lake, "rejects")) == 8


def test_a_limit_counts_games_already_graded_and_spans_dumps(tmp_path, lake):
    dumps = [dump(tmp_path / "a.pgn", range(3)), dump(tmp_path / "b.pgn", range(3, 9))]
    assert counts(grade_embedded(dumps, lake, limit=2)) == (2, 2, 0, 0, 0, 0)
    assert counts(grade_embedded(dumps, lake, limit=5)) == (5, 3, 2, 0, 0, 0)
    assert counts(grade_embedded(dumps, lake, limit=5)) == (5, 0, 5, 0, 0, 0)


def test_a_larger_sample_searches_only_its_new_games(tmp_path, lake, sent):
    games = dump(tmp_path / "a.pgn", range(200))
    small = grade_embedded(games, lake, sample=0.1, seed=3, intercept=sent)
    large = grade_embedded(games, lake, sample=0.3, seed=3, intercept=sent)
    assert 0 < small.graded == large.already_in_lake < large.graded
    assert len(sent) == len(set(sent)) == small.graded + large.graded
    assert sum(Lake.open(lake).state.runs[large.run].tally.population.values()) == 200


@pytest.mark.slow
def test_rows_do_not_depend_on_shard_size_or_on_when_commits_fall(tmp_path, lake, monkeypatch):
    dates = ["2024.02.29", "2024.03.01", "????.??.??"]
    games = [game(n, date=dates[n % 3], moves=ILLEGAL if n == 4 else None) for n in range(9)]
    path = dump(tmp_path / "a.pgn", games)
    grade_embedded(path, tmp_path / "whole")
    monkeypatch.setattr(sink, "MAX_RESULTS", 1)
    grade_embedded(path, lake, shard_games=2)
    assert Lake.open(lake).state.number > 1
    assert contents(lake) == contents(tmp_path / "whole")
    assert {p.name for p in (lake / "plies/embedded").iterdir()} == {
        "2024-02",
        "2024-03",
        "unknown",
    }


@pytest.mark.slow
def test_a_resumed_run_does_not_rescan_what_it_finished(tmp_path, lake, monkeypatch):
    from plymill.pipeline.coordinator.sources import dumps as dump_source

    padding = {"Annotator": "x" * 2000}
    rare = [game(n, WhiteElo=1000 if n % 1000 else 2000, **padding) for n in range(12_000)]
    path = dump(tmp_path / "a.pgn", rare)
    starts, shards, scan_dump = [], [], dump_source.scan_dump

    def watched(dump, selection, start, *rest):
        starts.append(start.text_offset)
        return scan_dump(dump, selection, start, *rest)

    monkeypatch.setattr(dump_source, "scan_dump", watched)
    settings = {"min_rating": 1500, "shard_games": 1}
    stopped = grade_embedded(
        path, lake, intercept=lambda *_: shards.append(1), stop=lambda: len(shards) > 8, **settings
    )
    assert stopped.state == "stopped"
    resumed = grade_embedded(path, lake, **settings)
    assert starts[0] == 0 < starts[1]
    assert counts(resumed) == (12_000, 12 - stopped.graded, stopped.graded, 11_988, 0, 0)
    assert len(globbed(lake, "run_games")) == 12
    with plymill.connect(lake) as connection:
        assert connection.sql("SELECT games, graded FROM runs").fetchall() == [(12, resumed.graded)]


@pytest.mark.slow
def test_staging_holds_only_a_few_shards_at_a_time(tmp_path, lake):
    waiting = []
    grade_embedded(
        dump(tmp_path / "a.pgn", range(12)),
        lake,
        shard_games=1,
        intercept=lambda *_: waiting.append(len(list(lake.glob("staging/desks/*/tasks/*.zip")))),
    )
    assert len(waiting) == 12
    assert max(waiting) <= 2


@pytest.mark.slow
def test_a_shard_that_keeps_failing_is_set_aside_and_the_same_call_retries_it(tmp_path, lake):
    attempts = []

    def poison(area, ref):
        if "g0000002" in shard_ids(area, ref):
            attempts.append(ref)
            return TaskNotice(ref, Outcome.FAILED, "out of memory")
        return None

    games = dump(tmp_path / "a.pgn", range(6))
    summary = grade_embedded(games, lake, shard_games=2, intercept=poison)
    assert (summary.state, counts(summary), len(attempts)) == ("incomplete", (6, 4, 0, 0, 0, 2), 4)
    assert "g0000002" in summary.problems[0]
    assert "out of memory" in summary.problems[0]
    assert counts(grade_embedded(games, lake)) == (6, 2, 4, 0, 0, 0)


def test_tasks_that_are_handed_back_use_up_no_attempts(tmp_path, lake):
    returns = iter(range(10))

    def hand_back(area, ref):
        return None if next(returns, None) is None else TaskNotice(ref, Outcome.RETURNED)

    assert grade_embedded(dump(tmp_path / "a.pgn", [1]), lake, intercept=hand_back).graded == 1


def test_a_run_gives_up_when_every_shard_fails(tmp_path, lake):
    summary = grade_embedded(
        dump(tmp_path / "a.pgn", range(40)),
        lake,
        shard_games=1,
        intercept=lambda _, ref: TaskNotice(ref, Outcome.FAILED, "no space"),
    )
    assert (summary.state, summary.pending) == ("failed", 40)
    assert len(summary.problems) < 15


def test_a_torn_result_or_a_cleared_desk_only_repeats_the_task(tmp_path, lake):
    faults = ["cleared", "torn"]

    def fault(area, ref):
        if faults and faults.pop() == "cleared":
            area.clear()
        elif faults:
            area.store.write(f"staging/desks/{area.id}/results/{ref.id}.zip", b"PK")

    assert grade_embedded(dump(tmp_path / "a.pgn", [1, 2]), lake, intercept=fault).graded == 2


@pytest.mark.slow
def test_games_that_another_coordinator_commits_first_are_not_added_twice(tmp_path, lake):
    games, rivals = dump(tmp_path / "a.pgn", [*range(5), game(9, moves=ILLEGAL)]), []

    def overtake(*_):
        rivals.append(grade_embedded(games, lake))

    assert counts(grade_embedded(games, lake, intercept=overtake)) == (6, 0, 5, 0, 1, 0)
    assert counts(rivals[0]) == (6, 5, 0, 0, 1, 0)
    grade_embedded(games, tmp_path / "alone")
    assert contents(lake) == contents(tmp_path / "alone")


@pytest.mark.slow
def test_an_id_that_another_coordinator_takes_meanwhile_for_other_moves_is_reported(tmp_path, lake):
    rival = dump(tmp_path / "rival.pgn", [game(1, moves=movetext(2))])
    summary = grade_embedded(
        dump(tmp_path / "a.pgn", [1, 3]),
        lake,
        intercept=lambda *_: grade_embedded(rival, lake) and None,
    )
    assert counts(summary) == (2, 1, 0, 0, 1, 0)
    assert globbed(lake, "rejects", "game_id, reason, dump") == [
        ("g0000001", "id_conflict", "a.pgn")
    ]
    assert (summary.run, "g0000001") not in globbed(lake, "run_games", "run, game_id")


@pytest.mark.slow
def test_results_staged_before_a_crash_are_not_searched_again(tmp_path, lake, sent, monkeypatch):
    games = dump(tmp_path / "a.pgn", range(4))
    with monkeypatch.context() as patch:
        patch.setattr(Lake, "commit", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            grade_embedded(games, lake, shard_games=3, intercept=sent)
    assert counts(grade_embedded(games, lake, intercept=sent)) == (4, 0, 4, 0, 0, 0)
    assert len(sent) == 4
    assert staged(lake) == []


def test_a_newer_reader_tries_rejected_games_again(tmp_path, lake, sent, monkeypatch):
    games = dump(tmp_path / "a.pgn", [1, game(2, moves=ILLEGAL)])
    grade_embedded(games, lake)
    monkeypatch.setattr(request, "READER_VERSION", request.READER_VERSION + 1)
    assert counts(grade_embedded(games, lake, intercept=sent)) == (2, 0, 1, 0, 1, 0)
    assert sent == ["g0000002"]


def test_a_damaged_dump_is_reported_and_the_others_are_still_graded(tmp_path, lake):
    page = tmp_path / "a.pgn"
    page.write_text("<!DOCTYPE html><html><body>404 Not Found</body></html>")
    for _ in range(2):
        summary = grade_embedded([page, dump(tmp_path / "b.pgn", [1])], lake)
        assert summary.state == "incomplete"
        assert "HTML" in summary.problems[0]
    assert globbed(lake, "games", "game_id") == [("g0000001",)]


@pytest.mark.slow
@pytest.mark.parametrize("verified_at_first", [True, False])
def test_a_wrong_checksum_fails_a_run_that_is_complete(tmp_path, lake, verified_at_first):
    games = dump(tmp_path / "a.pgn", [1])
    right = hashlib.sha256(games.read_bytes()).hexdigest()
    grade = functools.partial(plymill.grade, games, lake, evals="embedded", jobs=1)
    grade(checksum=right if verified_at_first else None)
    with pytest.raises(plymill.PlymillError, match="fails its checksum"):
        grade(checksum="0" * 64)
    assert grade(checksum=right).already_in_lake == 1


@pytest.mark.slow
@pytest.mark.parametrize("at_the_front", [False, True])
def test_a_bad_game_keeps_one_row_and_its_reason_as_its_dump_grows(tmp_path, lake, at_the_front):
    games = [game(1, moves=ILLEGAL), 1]
    for number in (2, 3, 4):
        games.insert(0 if at_the_front else len(games), number)
        summary = grade_embedded(dump(tmp_path / "a.pgn", games), lake)
        assert summary.rejected_by_reason == {"illegal_move": 1}
    assert globbed(lake, "rejects", "reason") == [("illegal_move",)]
    with plymill.connect(lake, run=summary.run) as connection:
        assert connection.sql("SELECT game_id FROM rejects").fetchall() == [("g0000001",)]
