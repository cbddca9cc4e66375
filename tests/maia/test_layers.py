# ruff: noqa: F811
import json
import shutil

import chess
import pytest

import plymill
from plymill.launch.execution import Execution
from plymill.launch.layer_choice import LayerChoice
from plymill.pipeline.coordinator.jobs import add_layer
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.verification import verify
from plymill.schemas import layers
from plymill.schemas.tasks import LayerTask, Outcome, TaskNotice
from plymill.workers.host import HostSettings
from plymill.workers.maia.encoding import encode_game
from plymill.workers.maia.network import MaiaNetwork
from plymill.workers.maia.weightfile import parse_weights
from plymill.workers.tasks import TaskRunner
from tests.harness.commands import PLYMILL
from tests.harness.dumps import contents, dump, game, globbed, staged
from tests.harness.inline import InlineExecutor, grade_embedded
from tests.harness.loopback import Background, wait_until
from tests.harness.scripted_engine import commands_to, faulty_engine, other_engine
from tests.harness.servers import cluster  # noqa: F401
from tests.maia.lakes import CHESS960, GAMES, SCHOLAR, SHILLING, built, layer_rows, query  # noqa: F401
from tests.maia.networks import write_weights

QUIET = "1. e4 { [%eval 0.2] } e5 { [%eval 0.2] }"


def covered(lake):
    """The games of a lake's only layer, as a plain glob finds them."""
    folders = lake.glob("layers/*/layer_games")
    return [game_id for folder in folders for (game_id,) in globbed(folder, "", "game_id")]


def add_inline(lake, engine, *, weights=None, run=None, intercept=None, stop=lambda: False):
    """The real coordinator and passes, a game to a shard, inside this process."""

    def open_executor(area):
        executor = InlineExecutor(area, intercept or (lambda *_: None))
        executor._runner = TaskRunner(HostSettings(str(lake), engine, maia_weights=weights))
        return executor

    opened = Lake.open(lake)
    (analysis,) = opened.state.analyses.values()
    weights = weights and str(weights)
    plan = LayerChoice(lines=True, maia=bool(weights)).plan(
        analysis, Execution(engine, maia_weights=weights), opened.state
    )
    pacing = {"shard_games": 1, "should_stop": stop, "on_progress": lambda _: None}
    return [
        add_layer(opened, LayerTask(analysis.name, layer), run, open_executor, **pacing)
        for layer, _ in plan.steps
    ]


def quiet_lake(folder, *runs):
    """Games without errors, which cost no search. Each run makes a part."""
    for numbers in runs:
        file = dump(folder / f"{numbers[0]}.pgn", [game(n, moves=QUIET) for n in numbers])
        summary = grade_embedded(file, folder / "lake")
    return folder / "lake", summary.run


@pytest.mark.slow
def test_exactly_the_errors_that_the_engine_did_not_choose_get_lines(built):
    expected = query(
        built.plain,
        """SELECT game_id, ply, win_loss, fen_at(game_id, ply - 1) FROM method_moves('pawnbook')
           WHERE win_loss >= 10 AND uci <> best_uci ORDER BY ALL""",
    )
    assert len({game_id for game_id, *_ in expected}) == 4
    found = query(built.layered, "SELECT game_id, ply, win_loss, fen FROM errors ORDER BY ALL")
    assert found == expected
    ranks = query(built.layered, "SELECT list(rank ORDER BY rank) FROM lines GROUP BY game_id, ply")
    assert ranks.count(([1, 2, 3],)) >= len(expected) - 1  # one has only two legal moves
    assert [(s.kind, s.games, s.errors) for s in built.summary.layers] == [
        ("lines", 5, len(expected)),
        ("maia", 5, len(expected)),
    ]


def test_no_stored_grade_changes_and_the_lake_verifies(built):
    assert contents(built.layered) == contents(built.plain)
    assert verify(Lake.open(built.layered)).problems == ()


def test_lines_are_legal_from_the_position_of_their_error(built):
    rows = query(
        built.layered,
        "SELECT game_id, fen, line_san, line_uci FROM lines JOIN errors USING (game_id, ply)",
    )
    for game_id, fen, sans, ucis in rows:
        board = chess.Board(fen, chess960=game_id == CHESS960)
        assert [board.push_san(san).uci() for san in sans.split()] == ucis.split()
    assert len(rows) > 12


def test_maia_is_asked_at_the_opponents_rating_with_the_games_history(built):
    columns = "maia_model, best_uci, findability, temptation, instructiveness / win_loss"
    ((model, best, *chances),) = query(
        built.layered, f"SELECT {columns} FROM errors WHERE (game_id, ply) = ('{SCHOLAR}', 6)"
    )
    assert model == 1200  # Black erred, and White is rated 1240
    network = MaiaNetwork(parse_weights((built.weights / "maia-1200.pb.gz").read_bytes()))
    (position,) = encode_game(chess.STARTING_FEN, ["e2e4", "e7e5", "d1h5", "b8c6", "f1c4"], [5])
    policy = network.policy(position)
    assert chances == pytest.approx([policy[best], policy["g8f6"], policy[best]], abs=6e-5)
    unrated = f"SELECT DISTINCT maia_model FROM errors WHERE game_id = '{SHILLING}' AND ply % 2 = 1"
    assert query(built.layered, unrated) == [(1500,)]


def test_chess960_has_lines_but_no_word_from_maia(built):
    columns = "best_san IS NULL, maia_model, findability, temptation, instructiveness, "
    columns += "maia_tags, is_drill"
    sql = f"SELECT DISTINCT {columns} FROM errors WHERE game_id = '{CHESS960}' AND NOT is_cleared"
    assert query(built.layered, sql) == [(False, *[None] * 6)]


def test_the_lake_records_the_engine_and_the_weights(built):
    rows = query(built.layered, "SELECT kind, games, engine, cardinality(weights) FROM layers")
    ((engine,),) = query(built.layered, "SELECT engine FROM analyses")
    assert rows == [("lines", 5, engine, None), ("maia", 5, engine, 9)]


def test_the_views_have_their_documented_columns(built):
    with plymill.connect(built.layered) as connection:
        for view in ("lines", "errors", "drills", "layers"):
            assert connection.table(view).columns == getattr(layers, view.upper()).names


@pytest.mark.slow
def test_maia_after_lines_searches_nothing_again_and_rows_match_any_sharding(
    built, stockfish, tmp_path
):
    lake = shutil.copytree(built.plain, tmp_path / "lake")
    engine = faulty_engine(tmp_path, stockfish, on=None, fault=None)
    add_inline(lake, engine)
    searched = commands_to(engine)
    assert "go nodes 60000" in searched
    added = add_inline(lake, engine, weights=built.weights)
    assert [summary.games for summary in added] == [0, 5]
    assert commands_to(engine) == searched
    assert layer_rows(lake) == layer_rows(built.layered)


def test_after_kill_9_staged_lines_are_kept_and_no_dump_is_needed(built, cli, stockfish, tmp_path):
    lake = shutil.copytree(built.plain, tmp_path / "lake")
    flags = ["--lake", lake, "--maia", "--maia-weights", built.weights, "--jobs", 1]
    hanging = faulty_engine(tmp_path, stockfish, on="f3e5", fault="hang")
    command = [*PLYMILL, "grade", *flags, "--shard-games", 1, "--engine", hanging]
    with Background(command, tmp_path / "killed"):
        wait_until(lambda: any("f3e5" in line for line in commands_to(hanging)), "the third game")
    assert not covered(lake) and staged(lake)
    compact(Lake.open(lake))
    summary = json.loads(cli("grade", *flags, "--json").stdout)
    assert 0 < summary["layers"][0]["games"] < 5 == summary["layers"][1]["games"]
    assert layer_rows(lake) == layer_rows(built.layered)
    assert not staged(lake)


def test_workers_behind_a_broker_make_the_same_rows(built, cluster):
    shutil.copytree(built.plain, cluster.lake)
    cluster.worker("--maia-weights", built.weights)
    plymill.grade(None, cluster.lake, maia=True, maia_weights=built.weights, broker=cluster.url)
    assert layer_rows(cluster.lake) == layer_rows(built.layered)


@pytest.mark.slow
def test_embedded_evals_get_lines_from_ten_points_on_and_a_best_move_is_cleared(
    built, stockfish, tmp_path
):
    # From level, 110 cp loses 9.99 points and 111 loses 10.08.
    misses_mate = "1. f3 e5 2. g4 { [%eval 0] } a6 { [%eval 1.1"
    games = [game(number, moves=f"{misses_mate}{number}] }}") for number in (0, 1)]
    only_move = "{ [%eval 0] } 1. Kxg2 { [%eval -5] }"
    games.append(game(2, moves=only_move, FEN="7k/8/8/8/8/8/6q1/7K w - - 0 1"))
    lake = tmp_path / "lake"
    grade_embedded(dump(tmp_path / "games.pgn", games), lake)
    add_inline(lake, stockfish, weights=built.weights)
    sql = "SELECT game_id[-1], best_san, is_cleared FROM errors ORDER BY 1"
    assert query(lake, sql) == [("1", "Qh4#", False), ("2", "Kxg2", True)]
    assert query(lake, "SELECT findability, is_drill FROM errors WHERE is_cleared") == [(1, False)]
    # Stored from White's view, and judged from the mover's.
    sql = "SELECT eval_mate, round(win_percent, 1) FROM lines WHERE san = 'Qh4#'"
    assert query(lake, sql) == [(-1, 97.5)]


@pytest.mark.slow
def test_a_run_covers_only_its_games_and_compaction_keeps_that(stockfish, tmp_path):
    lake, run = quiet_lake(tmp_path, [0, 1, 2], [2, 3])
    assert add_inline(lake, stockfish, run=run)[0].games == 2
    assert compact(Lake.open(lake)).files_after < 9
    assert add_inline(lake, stockfish, run=run)[0].games == 0
    assert add_inline(lake, stockfish)[0].games == 2
    assert covered(lake) == [f"g{number:07}" for number in range(4)]


@pytest.mark.slow
def test_a_compaction_in_mid_run_repeats_and_loses_no_game(stockfish, tmp_path):
    lake, _ = quiet_lake(tmp_path, [0, 1, 2], [3, 4], [5])
    sent = []

    def compact_once(area, ref):
        if not sent:
            compact(Lake.open(lake))
        sent.extend(area.task(ref.id).table("games")["game_id"].to_pylist())

    (summary,) = add_inline(lake, stockfish, intercept=compact_once)
    assert sorted(sent) == [f"g{number:07}" for number in range(6)]
    assert (summary.state, summary.games) == ("complete", 6)
    assert verify(Lake.open(lake)).problems == ()


def test_a_shard_that_keeps_failing_is_set_aside_for_the_next_call(stockfish, tmp_path):
    lake, _ = quiet_lake(tmp_path, [0, 1, 2])

    def fail_one(area, ref):
        if area.task(ref.id).table("games")["game_id"].to_pylist() == ["g0000001"]:
            return TaskNotice(ref, Outcome.FAILED, "no luck")
        return None

    (summary,) = add_inline(lake, stockfish, intercept=fail_one)
    assert (summary.state, summary.games, summary.pending) == ("incomplete", 2, 1)
    assert "g0000001" in summary.problems[0] and "no luck" in summary.problems[0]
    assert add_inline(lake, stockfish)[0].games == 1


@pytest.mark.slow
def test_a_stop_commits_what_is_finished(stockfish, tmp_path):
    lake, _ = quiet_lake(tmp_path, range(9))
    seen = []
    (summary,) = add_inline(
        lake, stockfish, intercept=lambda *_: seen.append(1), stop=lambda: len(seen) > 1
    )
    assert summary.state == "stopped" and summary.games >= 1
    assert summary.games + summary.pending == 9
    assert add_inline(lake, stockfish)[0].games == summary.pending > 0


def test_layers_of_other_weights_are_never_pooled(built, stockfish, tmp_path, caplog):
    lake = shutil.copytree(built.layered, tmp_path / "lake")
    sql = "SELECT game_id, ply, findability FROM errors ORDER BY ALL"
    first = query(lake, sql)
    add_inline(lake, stockfish, weights=write_weights(tmp_path / "other", seed=1))
    second = query(lake, sql)
    assert [row[:2] for row in second] == [row[:2] for row in first] and second != first
    assert [s.games for s in add_inline(lake, stockfish, weights=built.weights)] == [0, 0]
    assert query(lake, sql) == first
    assert "leave out" not in caplog.text


@pytest.mark.slow
def test_a_new_engines_layer_that_hides_games_warns_and_stops_a_night(stockfish, tmp_path, caplog):
    lake, run = quiet_lake(tmp_path, [0, 1], [2])
    add_inline(lake, stockfish)
    add_inline(lake, other_engine(tmp_path, stockfish, name="Stockfish 99"), run=run)
    assert query(lake, "SELECT engine, games FROM layers WHERE is_current") == [("Stockfish 99", 1)]
    assert "leave out an earlier lines layer" in caplog.text
    state = Lake.open(lake).state
    plan = LayerChoice(lines=True).plan(state.analyses["embedded"], Execution(stockfish), state)
    with pytest.raises(plymill.PlymillError, match="another engine"):
        plan.pinned(state)


@pytest.mark.slow
def test_an_error_that_crashes_the_engine_has_no_answer(built, stockfish, tmp_path):
    lake = tmp_path / "lake"
    moves = "1. e4 e5 2. Qh5 Nc6 3. Bc4 { [%eval 0] } Nf6 { [%eval #1] }"
    grade_embedded(dump(tmp_path / "games.pgn", [game(0, moves=moves)]), lake)
    crashing = faulty_engine(tmp_path, stockfish, on="f1c4", fault="crash")
    add_inline(lake, crashing, weights=built.weights)
    sql = "SELECT san, best_san, findability, temptation > 0, is_drill FROM errors"
    assert query(lake, sql) == [("Nf6", None, None, True, None)]


def test_missing_weights_or_engine_fail_before_a_lake_is_made(built, tmp_path):
    lake = tmp_path / "lake"
    with pytest.raises(plymill.PlymillError, match="plymill weights"):
        plymill.grade(built.dump, lake, evals="embedded", maia=True, maia_weights=tmp_path)
    with pytest.raises(plymill.PlymillError, match="does not exist"):
        plymill.grade(built.dump, lake, evals="embedded", lines=True, engine=tmp_path / "none")
    assert not lake.exists()


@pytest.mark.parametrize("wrong", [{}, {"lines": True, "limit": 3}, {"lines": True, "nodes": 9}])
def test_without_a_dump_only_layers_of_what_is_there_can_be_asked_for(built, wrong):
    with pytest.raises(plymill.UsageError):
        plymill.grade(None, built.plain, **wrong)


def test_a_night_adds_layers_to_a_dump_that_was_graded_before(built, cli, tmp_path):
    lake = shutil.copytree(built.plain, tmp_path / "lake")
    dump(tmp_path / "dumps" / "games.pgn", GAMES[:1])
    (tmp_path / "night.toml").write_text(
        f'lake = "lake"\njobs = 1\nsettle_seconds = 0\nmaia_weights = "{built.weights}"\n'
        '[[source]]\nfolder = "dumps"\n[[grade]]\nnodes = 2000\nmaia = true\n'
    )
    night = json.loads(cli("nightly", tmp_path / "night.toml", "--json").stdout)
    assert [layer["games"] for layer in night["runs"][0]["summary"]["layers"]] == [1, 1]
    assert query(lake, "SELECT DISTINCT game_id FROM errors WHERE findability > 0") == [(SCHOLAR,)]
    again = json.loads(cli("nightly", tmp_path / "night.toml", "--json").stdout)
    assert (again["runs"], again["up_to_date"]) == ([], 1)


def test_a_damaged_layer_file_is_found_dropped_and_made_again(built, stockfish, tmp_path):
    lake = shutil.copytree(built.layered, tmp_path / "lake")
    (file,) = lake.glob("layers/*/maia/*/*/*.parquet")
    file.write_bytes(b"?" + file.read_bytes()[1:])
    assert (
        "differs from what was committed" in verify(Lake.open(lake), drop_damaged=True).repairs[0]
    )
    assert [s.games for s in add_inline(lake, stockfish, weights=built.weights)] == [0, 4]
    assert layer_rows(lake) == layer_rows(built.layered)
