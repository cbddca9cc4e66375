import chess
import chess.engine
import msgspec
import pytest

from plymill.base.errors import PlymillError
from plymill.schemas.analysis import Analysis, digest
from plymill.schemas.tables import GAMES, PLIES
from plymill.workers.engine.identity import identify
from plymill.workers.engine.uci import Engine, EngineCrashed, EngineTimedOut
from plymill.workers.passes.evaluate import evaluate_games
from plymill.workers.passes.presets import Search
from tests.harness.scripted_engine import commands_to, faults_of, faulty_engine, other_engine
from tests.passes.shards import game, released, shard

LEGAL = game("legal", "e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6 Nxe5 Bxd1 Bxf7+ Ke7 Nd5#")
FOOL = game("fool", "f3 e5 g4 Qh4#")
ODD = game("odd", "a3 h6 b3 g6")
ODD_MOVES = "a2a3 h7h6"
QUEEN_UP = "rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
SHUFFLE = "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8"


@pytest.fixture(scope="module")
def engine(stockfish):
    with Engine(stockfish) as engine:
        yield engine


@pytest.fixture(scope="module")
def identity(engine):
    return identify(engine)


@pytest.fixture(scope="module")
def quick(identity):
    """The search of `deep` with far smaller limits, as older lakes have it."""
    return Analysis.of_engine(identity, "quick", released("15.1-quick").settings)


@pytest.fixture(scope="module", params=[{"preset": "bulk"}, None, {"depth": 9}], ids=str)
def analysis(request, identity, quick):
    return Search(**request.param).analysis(identity) if request.param else quick


def plies_of(engine, analysis, *games):
    return evaluate_games(engine, analysis, *shard(*games)).plies.to_pylist()


def test_a_uniform_search_gives_what_python_chess_gets(engine, identity, stockfish):
    rows = plies_of(engine, Search(depth=7).analysis(identity), LEGAL)[:-1]
    board, limit = chess.Board(), chess.engine.Limit(depth=7)
    with chess.engine.SimpleEngine.popen_uci(stockfish) as theirs:
        info = theirs.analyse(board, limit)
        for row in rows:
            assert row["best_uci"] == info["pv"][0].uci()
            board.push_uci(row["uci"])
            info = theirs.analyse(board, limit)
            score = info["score"].white()
            assert (row["eval_cp"], row["eval_mate"]) == (score.score(), score.mate())
            assert (row["raw_cp"], row["raw_mate"]) == (score.score(), score.mate())
            assert (row["depth"], row["nodes"]) == (7, info["nodes"])


@pytest.mark.parametrize("played", [LEGAL, game("repeated", SHUFFLE)], ids=["mate", "draw"])
def test_nodes_gives_what_python_chess_gets(engine, identity, stockfish, played):
    board, theirs = chess.Board(), []
    with chess.engine.SimpleEngine.popen_uci(stockfish) as script:
        info = script.analyse(board, chess.engine.Limit(nodes=300))
        for ply in played[1]:
            best = info["pv"][0].uci()
            board.push_uci(ply["uci"])
            info = script.analyse(board, chess.engine.Limit(nodes=300))
            score = info["score"].white()
            theirs.append((best, score.score(), score.mate(), info["depth"]))

    rows = plies_of(engine, Search(nodes=300).analysis(identity), played)
    assert [(r["best_uci"], r["eval_cp"], r["eval_mate"], r["depth"]) for r in rows] == theirs


def test_rows_do_not_depend_on_the_games_searched_before(engine, analysis):
    alone = plies_of(engine, analysis, ODD)
    assert plies_of(engine, analysis, LEGAL, FOOL, ODD)[-4:] == alone


def test_a_dumps_own_evals_never_leak_into_an_engine_analysis(engine, analysis):
    row, plies = FOOL
    annotated = (row, [ply | {"eval_cp": 777, "eval_mate": 7} for ply in plies])
    assert plies_of(engine, analysis, annotated) == plies_of(engine, analysis, FOOL)


def test_checkmate_is_mate_0_and_the_moves_before_count_down(engine, analysis):
    rows = plies_of(engine, analysis, LEGAL, FOOL)
    mates = [(row["san"], row["eval_cp"], row["eval_mate"]) for row in rows]
    assert mates[9:13] == [
        ("Bxd1", None, 2),
        ("Bxf7+", None, 1),
        ("Ke7", None, 1),
        ("Nd5#", None, 0),
    ]
    assert mates[-2:] == [("g4", None, -1), ("Qh4#", None, 0)]
    assert all(row["best_uci"] for row in rows)


@pytest.mark.parametrize(
    "drawn",
    [
        game("stalemate", "Qg6", "7k/8/8/6Q1/8/8/8/K7 w - - 0 1"),
        game("bare kings", "Kxg7", "7k/6Q1/8/8/8/8/8/K7 b - - 0 1"),
        game("repetition", SHUFFLE, QUEEN_UP, result="1/2-1/2"),
        game("fifty moves", "Ra2", "7k/8/8/8/8/8/8/R3K3 w - - 99 80"),
    ],
    ids=lambda drawn: drawn[0]["game_id"],
)
def test_a_game_drawn_by_rule_ends_at_0_without_a_search(engine, analysis, drawn):
    last = plies_of(engine, analysis, drawn)[-1]
    assert (last["eval_cp"], last["eval_mate"], last["nodes"]) == (0, None, 0)


def test_a_repetition_that_nobody_claimed_is_no_draw(engine, analysis):
    resigned = game("resigned", SHUFFLE, QUEEN_UP, result="1-0")
    last = plies_of(engine, analysis, resigned)[-1]
    assert last["raw_cp"] > 300
    assert last["eval_cp"] > 150  # a model draws it toward the drawn scores just before


def test_only_a_set_up_position_takes_its_start_eval_from_the_engine(engine, analysis):
    evaluated = evaluate_games(
        engine,
        analysis,
        *shard(
            game("no moves", ""),
            game("black is lost", "e5", QUEEN_UP.replace(" w ", " b ")),
            game("black mates", "", "r6k/8/8/8/8/8/5PPP/6K1 b - - 0 1"),
            game("already mated", "", "7k/8/8/8/8/8/5PPP/r5K1 w - - 0 1"),
        ),
    )
    cps = evaluated.games["start_eval_cp"].to_pylist()
    assert (cps[0], cps[1] > 300, cps[2:]) == (15, True, [None, None])
    assert evaluated.games["start_eval_mate"].to_pylist() == [None, None, -1, 0]
    assert evaluated.games.schema.equals(GAMES, check_metadata=True)
    assert evaluated.plies.schema.equals(PLIES, check_metadata=True)


def test_castling_is_understood_in_chess960_and_in_the_standard_game_after_it(engine, analysis):
    shuffled = game("960", "O-O#", "4rkr1/4p1p1/8/8/8/8/8/5K1R w H - 0 1", chess960=True)
    standard = game("standard", "O-O Kh8", "6k1/6pp/8/8/8/8/6PP/4K2R w K - 0 1")
    alone = plies_of(engine, analysis, standard)
    castles, *after = plies_of(engine, analysis, shuffled, standard)
    assert castles["best_uci"] == castles["uci"] == "f1h1"
    assert after == alone
    assert after[-1]["eval_mate"] == 1


def test_an_empty_shard_needs_no_engine(quick):
    evaluated = evaluate_games(Engine("/nowhere/stockfish"), quick, *shard())
    assert (len(evaluated.games), len(evaluated.plies), evaluated.crashed) == (0, 0, {})


def test_the_ladder_spends_its_nodes_where_the_eval_moves(engine, quick):
    hangs_queen = game("queen", "e4 e5 Nf3 Nc6 Bb5 Qh4 Nxh4 Nf6 Nc3 Be7 Nf3 O-O")
    nodes = {row["san"]: row["nodes"] for row in plies_of(engine, quick, hangs_queen)}
    assert nodes["Bb5"] > 10_000
    assert nodes["Be7"] < 5_000


def test_a_forced_move_costs_no_search_and_loses_nothing(engine, quick):
    check, block = plies_of(engine, quick, game("forced", "e4 f5 Qh5+ g6"))[2:]
    assert (check["nodes"], check["eval_cp"]) == (0, block["eval_cp"])
    assert block["best_uci"] == "g7g6"


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "times"), [("crash", 1), ("hang", 1), ("kill", 3)])
def test_rows_after_a_fault_are_those_of_an_undisturbed_run(
    tmp_path, monkeypatch, engine, stockfish, quick, fault, times
):
    if fault == "hang":
        monkeypatch.setenv("PLYMILL_ENGINE_TIMEOUT", "3")
    # The scan has filled the hash table by the time that it reaches this position.
    path = faulty_engine(tmp_path, stockfish, on=f"{ODD_MOVES}\n", fault=fault, times=times)
    with Engine(path) as faulty:
        disturbed = evaluate_games(faulty, quick, *shard(FOOL, ODD))
    assert len(faults_of(path)) == times
    assert disturbed == evaluate_games(engine, quick, *shard(FOOL, ODD))


@pytest.mark.slow
def test_a_game_that_always_crashes_the_engine_is_left_out_alone(
    tmp_path, engine, stockfish, quick
):
    with Engine(faulty_engine(tmp_path, stockfish, on=ODD_MOVES, fault="crash")) as faulty:
        evaluated = evaluate_games(faulty, quick, *shard(FOOL, ODD, LEGAL))
    others = evaluate_games(engine, quick, *shard(FOOL, LEGAL))
    assert (evaluated.games, evaluated.plies) == (others.games, others.plies)
    assert list(evaluated.crashed) == ["odd"]
    assert "SIGSEGV" in evaluated.crashed["odd"]


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "raised"), [("crash", EngineCrashed), ("hang", EngineTimedOut)])
def test_an_engine_that_fails_on_everything_blames_no_game(
    tmp_path, monkeypatch, stockfish, quick, fault, raised
):
    if fault == "hang":
        monkeypatch.setenv("PLYMILL_ENGINE_TIMEOUT", "0.4")
    path = faulty_engine(tmp_path, stockfish, on="go ", fault=fault)
    with Engine(path) as faulty, pytest.raises(raised):
        evaluate_games(faulty, quick, *shard(FOOL))


def test_another_engine_is_refused_before_it_sees_a_game(tmp_path, stockfish, quick):
    path = other_engine(tmp_path, stockfish, name="Stockfish 99")
    with Engine(path) as other, pytest.raises(PlymillError, match=r"needs Stock.*is Stockfish 99"):
        evaluate_games(other, quick, *shard(ODD))
    assert not any(ODD_MOVES in command for command in commands_to(path))


def test_a_binary_replaced_before_a_restart_is_refused(tmp_path, stockfish, quick):
    link = tmp_path / "stockfish"
    link.symlink_to(faulty_engine(tmp_path, stockfish, on=ODD_MOVES, fault="kill"))
    with Engine(str(link)) as engine:
        engine.introduce()
        link.unlink()
        link.symlink_to(other_engine(tmp_path, stockfish))
        with pytest.raises(PlymillError, match="This work needs"):
            evaluate_games(engine, quick, *shard(FOOL, ODD))


@pytest.mark.parametrize(
    "change",
    [{"type": "ladder-999"}, {"syzygy": True}, {"scan": {"depth": 7, "nodes": 9, "seconds": 1}}],
)
def test_settings_of_another_version_are_refused(engine, quick, change):
    newer = Analysis.of_engine(quick.engine, "quick", quick.settings | change)
    with pytest.raises(PlymillError, match="This version of plymill cannot"):
        evaluate_games(engine, newer, *shard(FOOL))


def test_an_analysis_survives_the_log(quick):
    assert msgspec.json.decode(msgspec.json.encode(quick), type=Analysis) == quick


def test_the_ladder_gives_the_rows_that_it_gave_when_it_was_named(engine, quick):
    """If this fails, the search has changed: give `Ladder` a new tag, then update the digest."""
    if quick.engine.probe != "621eba6e5c05":
        pytest.skip("the rows were recorded with Stockfish 15.1")
    columns = ("eval_cp", "eval_mate", "best_uci", "raw_cp", "depth", "nodes")
    rows = [[row[name] for name in columns] for row in plies_of(engine, quick, LEGAL, ODD)]
    assert (quick.settings["type"], digest(rows, 12)) == ("ladder-1", "9199e1525995")
