"""Samples of a fixed size, against hashes and counts that are worked out here."""

import collections
import json
import statistics

import pytest
import xxhash

import plymill
from plymill.pipeline.ingest import scan, scan_text
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.verification import verify
from plymill.pipeline.sampling import pool
from tests.harness.dumps import dump, game, movetext
from tests.harness.inline import grade_embedded
from tests.ingest.reading import pzstd

GAMES = range(600)


def players(number):
    """One player is in a fifth of the games."""
    return "busy" if number % 5 == 0 else f"w{number % 40}", f"b{number % 61}"


def cell(number):
    return "rapid/2000" if number % 50 == 0 else f"blitz/{1000 if number % 3 else 1400}"


def text(number):
    speed, rating = cell(number).split("/")
    white, black = players(number)
    control, date = "180+0" if speed == "blitz" else "600+0", f"2024.0{1 + number // 300}.05"
    tags = {"White": white, "Black": black, "WhiteElo": rating, "BlackElo": rating}
    return game(number, date=date, moves=movetext(0, 2), TimeControl=control, **tags)


def lowest(numbers, count, seed=0):
    ids = (f"g{number:07}" for number in numbers)
    return set(sorted(ids, key=lambda name: xxhash.xxh3_64_intdigest(name.encode(), seed))[:count])


def listed(lake, run, columns="weight"):
    with plymill.connect(lake, run=run) as connection:
        rows = connection.sql(f"SELECT game_id, {columns} FROM run_games").fetchall()
    return {row[0]: row[1] if len(row) == 2 else row[1:] for row in rows}


@pytest.fixture
def months(tmp_path):
    return [dump(tmp_path / f"{n}.pgn", map(text, GAMES[n : n + 300])) for n in (0, 300)]


@pytest.fixture
def lake(tmp_path):
    return tmp_path / "lake"


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    """So that the pool is pruned and the cutoffs tighten several times."""
    monkeypatch.setattr(pool, "MIN_ROWS_TO_PRUNE", 10)
    monkeypatch.setattr(scan, "SEGMENT_BYTES", 10_000)
    monkeypatch.setattr(scan_text, "_BATCH_BYTES", 1)
    read = scan.read_text

    def in_small_chunks(*arguments):
        for chunk in read(*arguments):
            for at in range(0, len(chunk.data), 10_000):
                yield type(chunk)(chunk.data[at : at + 10_000], chunk.frame, chunk.stored_end)

    monkeypatch.setattr(scan, "read_text", in_small_chunks)


@pytest.mark.slow
def test_a_number_of_games_is_exact_and_nests_when_it_grows(months, lake):
    small = grade_embedded(months, lake, sample_games=30, seed=7)
    assert listed(lake, small.run) == dict.fromkeys(lowest(GAMES, 30, 7), 20)
    assert (small.seen, small.graded, small.filtered_by_reason) == (600, 30, {"not_sampled": 570})
    large = grade_embedded(months[::-1], lake, sample_games=50, seed=7)
    assert listed(lake, large.run) == dict.fromkeys(lowest(GAMES, 50, 7), 12)
    assert (large.graded, large.already_in_lake) == (20, 30)
    again = grade_embedded(months, lake, sample_games=50, seed=7)
    assert (again.run, again.seen, again.already_in_lake, again.pending) == (large.run, 600, 50, 0)
    compact(Lake.open(lake))
    assert verify(Lake.open(lake)).problems == ()
    assert set(listed(lake, small.run).values()) == {20}


def test_the_scan_hands_over_few_games_beyond_the_sample(months, lake, monkeypatch):
    received, add = [], pool.Pool.add

    def counting_add(self, games, *rest):
        received.append(len(games))
        add(self, games, *rest)

    monkeypatch.setattr(pool.Pool, "add", counting_add)
    grade_embedded(months, lake, sample_games=10)
    assert 10 < sum(received) < 200


@pytest.mark.slow
def test_a_sample_larger_than_the_dumps_takes_everything(months, lake):
    assert set(listed(lake, grade_embedded(months, lake, sample_games=9999).run).values()) == {1}


def test_filters_that_leave_nothing_give_an_empty_sample(months, lake):
    summary = grade_embedded(months, lake, per_band=5, min_rating=3000)
    assert (summary.state, summary.filtered, summary.graded) == ("complete", 600, 0)


@pytest.mark.slow
def test_each_band_gives_its_number_of_games_or_all_that_it_has(months, lake):
    expected = {}
    for name in set(map(cell, GAMES)):
        members = [number for number in GAMES if cell(number) == name]
        expected |= dict.fromkeys(lowest(members, 20), max(len(members) / 20, 1))
    assert listed(lake, grade_embedded(months, lake, per_band=20).run) == pytest.approx(expected)
    assert len(expected) == 20 + 20 + 12


@pytest.mark.slow
def test_copies_in_overlapping_dumps_change_neither_size_nor_weights(months, lake, tmp_path):
    both = dump(tmp_path / "both.pgn", map(text, GAMES))
    summary = grade_embedded([*months, both], lake, sample_games=30)
    assert listed(lake, summary.run) == dict.fromkeys(lowest(GAMES, 30), 20)
    assert (summary.seen, summary.graded, summary.already_in_lake) == (1200, 30, 30)


@pytest.mark.slow
def test_a_number_of_players_brings_all_their_games(months, lake):
    names = {name for number in GAMES for name in players(number)}
    chosen = set(sorted(names, key=lambda name: xxhash.xxh3_64_intdigest(name.encode()))[:9])
    run = grade_embedded(months, lake, sample_players=9).run
    assert listed(lake, run, "white_sampled, black_sampled") == {
        f"g{n:07}": tuple(name in chosen for name in players(n))
        for n in GAMES
        if chosen & set(players(n))
    }
    neither = (len(names) - 9) * (len(names) - 10) / (len(names) * (len(names) - 1))
    assert list(set(listed(lake, run).values())) == [pytest.approx(1 / (1 - neither))]


@pytest.mark.slow
@pytest.mark.parametrize(
    "design", [{"sample_players": 999}, {"sample": 1.0, "sample_by": "player"}]
)
def test_a_players_games_are_capped_across_months_and_nest(months, lake, design):
    def by_player(cap):
        run = grade_embedded(months, lake, games_per_player=cap, **design).run
        games = collections.defaultdict(set)
        for game_id, sides in listed(lake, run, "white_sampled, black_sampled").items():
            for name, is_sampled in zip(players(int(game_id[1:])), sides, strict=True):
                games[name] |= {game_id} if is_sampled else set()
        return games, listed(lake, run)

    (two, weights), (three, _) = by_player(2), by_player(3)
    assert {len(games) for games in two.values()} == {2}
    assert all(two[name] < three[name] for name in two)
    counts = collections.Counter(name for number in GAMES for name in players(number))
    for game_id, weight in weights.items():
        white, black = (1 - 2 / counts[name] for name in players(int(game_id[1:])))
        assert weight == pytest.approx(1 / (1 - white * black))


@pytest.mark.slow
def test_weights_of_a_capped_sample_add_up_to_the_population_on_average(months, lake):
    design = {"sample_players": 30, "games_per_player": 4}
    runs = [grade_embedded(months, lake, seed=seed, **design).run for seed in range(6)]
    assert statistics.mean(sum(listed(lake, r).values()) for r in runs) == pytest.approx(
        600, rel=0.1
    )


@pytest.mark.parametrize(
    ("selection", "weight"),
    [
        ({}, 1),
        ({"sample": 0.25}, 4),
        ({"sample": 0.5, "sample_by": "player"}, 4 / 3),
        ({"limit": 5}, None),
    ],
)
@pytest.mark.slow
def test_runs_without_a_design_have_weights_too(months, lake, selection, weight):
    [found] = set(listed(lake, grade_embedded(months[0], lake, **selection).run).values())
    assert found == pytest.approx(weight)


@pytest.mark.slow
def test_a_stopped_run_resumes_to_the_same_sample(months, lake):
    sent = []
    options = {"sample_games": 40, "shard_games": 4}
    stopped = grade_embedded(
        months, lake, intercept=lambda *_: sent.append(1), stop=lambda: len(sent) > 3, **options
    )
    assert (stopped.state, stopped.seen, stopped.graded + stopped.pending) == ("stopped", 600, 40)
    resumed = grade_embedded(months, lake, **options)
    assert (resumed.already_in_lake, resumed.pending) == (stopped.graded, 0)
    assert listed(lake, resumed.run) == dict.fromkeys(lowest(GAMES, 40), 15)


@pytest.mark.slow
def test_a_sample_of_a_dump_that_failed_is_drawn_anew_once_it_can_be_read(
    months, lake, monkeypatch
):
    def failing(dump, *rest):
        if dump.name == months[1].name:
            raise OSError(5, "Input/output error")
        return read(dump, *rest)

    read = scan.read_text
    with monkeypatch.context() as patch:
        patch.setattr(scan, "read_text", failing)
        first = grade_embedded(months, lake, sample_games=30)
    assert (first.state, first.graded) == ("incomplete", 30)
    assert grade_embedded(months, lake, sample_games=30).state == "complete"
    assert listed(lake, first.run) == dict.fromkeys(lowest(GAMES, 30), 20)
    assert verify(Lake.open(lake)).problems == ()


@pytest.mark.slow
def test_dropped_weights_come_back_with_the_same_command(months, lake):
    run = grade_embedded(months, lake, per_band=5).run
    before = listed(lake, run)
    next(lake.glob("layers/*/run_weights/**/*.parquet")).unlink()
    verify(Lake.open(lake), drop_damaged=True)
    grade_embedded(months, lake, per_band=5)
    assert listed(lake, run) == before


def test_ranges_on_workers_and_a_pipe_give_the_same_sample(tmp_path, lake, cli):
    whole = "".join(map(text, GAMES))
    (stored := tmp_path / "month.pgn.zst").write_bytes(pzstd(whole.encode(), 9000))
    flags = ("--evals", "embedded", "--per-band", 7, "--json", "--lake", lake)
    ranged = json.loads(cli("grade", stored, *flags, "--jobs", 2).stdout)
    piped = json.loads(cli("grade", "-", *flags, "--jobs", 1, input=whole).stdout)
    assert (ranged["graded"], piped["already_in_lake"]) == (21, 21)
    assert listed(lake, ranged["run"]) == listed(lake, piped["run"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "taken"), [({"per_band": 20}, [20, 20, 12]), ({"min_plies": 1}, [392, 196, 12])]
)
def test_a_dry_run_shows_the_population_and_what_is_taken(months, lake, design, taken):
    estimate = plymill.grade(months, lake, evals="embedded", dry_run=True, jobs=1, **design)
    assert [(each.cell, each.games) for each in estimate.cells] == [
        ("blitz/1000", 392),
        ("blitz/1400", 196),
        ("rapid/2000", 12),
    ]
    assert ([each.taken for each in estimate.cells], estimate.to_grade) == (taken, sum(taken))
    assert estimate.players == 1 + 32 + 61 >= estimate.players_taken > 30
    assert not lake.exists()


def test_a_night_takes_designs_for_each_dump(months, lake, tmp_path, cli):
    (tmp_path / "night.toml").write_text(
        'lake = "lake"\njobs = 1\nsettle_seconds = 0\n[[source]]\nfolder = "."\n'
        '[[grade]]\nevals = "embedded"\nsample-games = 10\nbudget = "1h"\n'
    )
    nights = [json.loads(cli("nightly", tmp_path / "night.toml", "--json").stdout) for _ in "12"]
    assert [(night["graded"], night["up_to_date"]) for night in nights] == [(20, 0), (0, 2)]
    runs = [run["summary"]["run"] for run in nights[0]["runs"]]
    assert listed(lake, runs) == dict.fromkeys(
        lowest(GAMES[:300], 10) | lowest(GAMES[300:], 10), 30
    )


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"sample_games": 5, "per_band": 5}, "different samples"),
        ({"sample_games": 0}, "--sample-games is 1 or more"),
        ({"games_per_player": 5}, "needs a sample of players"),
        ({"sample_games": 5, "sample_by": "player"}, "--sample-players"),
        ({"budget": "8h", "limit": 5}, "--limit"),
        ({"budget": "8"}, "not a valid budget"),
        ({"from_run": "abc"}, "takes the place of dumps"),
    ],
)
def test_designs_that_make_no_sense_are_refused(months, lake, arguments, named):
    with pytest.raises(plymill.UsageError, match=named):
        plymill.grade(months, lake, evals="embedded", **arguments)
    assert not lake.exists()
