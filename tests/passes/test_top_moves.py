"""The top moves layer, on a real engine."""

import dataclasses
import functools
import shutil
from pathlib import Path

import chess
import chess.engine
import duckdb
import pytest

import plymill
from plymill.api.querying import export_script
from plymill.api.session import query_rows
from plymill.launch.execution import Execution
from plymill.launch.layer_choice import LayerChoice
from plymill.pipeline.lake.lake import Lake
from plymill.workers.engine.search import Line, WhiteScore
from plymill.workers.passes.top_moves import ranked
from tests.harness.dumps import dump, game, movetext
from tests.harness.inline import grade_embedded
from tests.harness.servers import cluster  # noqa: F401
from tests.maia.lakes import query
from tests.studies.estimate.answers import figures

ASKED = {"top_moves": 3, "top_moves_nodes": 500, "jobs": 1}
OPENING = "1. e4 { [%eval 0.2] } e5 2. Qh5 Nc6 3. Bc4"
MATE, GUARD, FORCED, CHESS960 = (f"g{number:07}" for number in range(4))
GAMES = [
    game(0, moves=f"{OPENING} Nf6 4. Qxf7#"),
    game(1, moves=f"{OPENING} g6 4. Qf3 Nf6"),
    game(2, moves="1. e4 { [%eval 0.2] } f6 2. Qh5+ g6 3. Qxg6+ hxg6"),
    game(
        3,
        moves="1. O-O { [%eval 0.2] } Kb8 2. Kh1",
        Variant="Chess960",
        FEN="k7/8/8/8/8/8/6PP/6KR w H - 0 1",
    ),
    game(4, moves=movetext(4), White="Leaver"),
]
EVERY_ROW = "FROM top_moves ORDER BY ALL"


@dataclasses.dataclass(frozen=True)
class Built:
    plain: Path
    layered: Path


@functools.cache
def _build(folder):
    grade_embedded(dump(folder / "games.pgn", GAMES), folder / "plain")
    layered = shutil.copytree(folder / "plain", folder / "layered")
    plymill.grade(None, layered, shard_games=9, **ASKED)
    return Built(folder / "plain", layered)


@pytest.fixture
def built(tmp_path_factory):
    """Copy a lake before changing it."""
    return _build(tmp_path_factory.getbasetemp() / "with-top-moves")


def line(move, cp=None, mate=None):
    return Line(WhiteScore(cp, mate), 1, (move,))


@pytest.mark.parametrize(
    ("found", "sign", "expected"),
    [
        ([line("a", 30), line("b", 40)], 1, [line("a", 30), line("b", 30)]),
        ([line("a", 30), line("b", 40)], -1, [line("a", 30), line("b", 40)]),
        (
            [line("a", 30), line("b", 0), line("c", 90)],
            1,
            [line("c", 90), line("a", 30), line("b", 0)],
        ),
        ([line("a", mate=-3), line("b", mate=-2)], -1, [line("b", mate=-2), line("a", mate=-3)]),
        ([line("a", mate=-2), line("b", -900)], 1, [line("b", -900), line("a", mate=-2)]),
    ],
)
def test_a_later_move_overtakes_only_if_it_is_clearly_better(found, sign, expected):
    assert ranked(found, sign) == expected


@pytest.mark.slow
def test_the_first_position_has_the_moves_that_python_chess_gets_in_turn(built, stockfish):
    board, expected = chess.Board(), []
    left = list(board.legal_moves)
    with chess.engine.SimpleEngine.popen_uci(stockfish) as engine:
        engine.configure({"Hash": 8})
        for nodes in (500, 200, 200):
            move = engine.play(board, chess.engine.Limit(nodes=nodes), root_moves=left).move
            left.remove(move)
            expected.append((move.uci(),))
    found = query(built.layered, f"SELECT uci FROM top_moves WHERE game_id = '{MATE}' AND ply = 1")
    assert sorted(found) == sorted(expected)


@pytest.mark.slow
def test_a_position_gets_the_same_moves_whatever_was_played_from_it(built):
    sql = "SELECT ply, rank, uci, eval_cp, depth FROM top_moves WHERE ply <= 6 AND game_id = "
    mated, guarded = (
        query(built.layered, f"{sql} '{each}' ORDER BY ALL") for each in (MATE, GUARD)
    )
    assert len(mated) == 18
    assert mated == guarded


@pytest.mark.slow
def test_moves_tells_a_rank_from_a_miss_and_from_a_position_without_a_choice(built):
    def row(game_id, ply, columns="move_rank, is_top_move"):
        where = f"game_id = '{game_id}' AND ply = {ply}"
        return query(built.layered, f"SELECT {columns} FROM moves WHERE {where}")[0]

    assert row(MATE, 7, "move_rank, is_top_move, top_mover_cps[1]") == (1, True, 1000)
    assert row(MATE, 6) == (None, False)
    assert row(FORCED, 4) == (None, None)
    assert row(FORCED, 5, "is_top_move") == (False,)
    assert row(CHESS960, 2, "len(top_mover_cps), is_top_move") == (3, True)


@pytest.mark.slow
def test_the_columns_of_moves_follow_from_the_view(built):
    expected = """
        SELECT game_id, ply, max(rank) FILTER (t.uci = p.uci), bool_or(is_played),
            list(if(color = 'white', 1, -1) * clamped_cp(t.eval_cp, t.eval_mate) ORDER BY rank)
                AS cps,
            cps[1] - cps[2]
        FROM top_moves AS t JOIN plies AS p USING (game_id, ply) GROUP BY 1, 2 ORDER BY 1, 2"""
    shown = """
        SELECT game_id, ply, move_rank, is_top_move, top_mover_cps, top_gap_cp
        FROM moves WHERE legal_moves > 1 ORDER BY 1, 2"""
    rows = query(built.layered, shown)
    assert rows == query(built.layered, expected)
    assert all(cps == sorted(cps, reverse=True) for *_, cps, _ in rows)
    shell = duckdb.connect().execute(export_script(built.layered))
    assert shell.execute(shown).fetchall() == rows
    assert shell.execute(EVERY_ROW).fetchall() == query(built.layered, EVERY_ROW)


@pytest.mark.slow
def test_an_estimated_share_of_a_rank_counts_the_moves_that_have_none(built):
    [(searched, ranked)] = query(
        built.layered, "SELECT count(is_top_move), count(move_rank) FROM moves"
    )
    found = figures(plymill.estimate(built.layered, "move_rank <= 2", of="moves"))
    assert found["all"]["n"] == searched > ranked


def test_a_sample_and_then_the_rest_on_a_cluster_give_the_same_rows(built, cluster):  # noqa: F811
    shutil.copytree(built.plain, cluster.lake)
    cluster.worker()
    asked = ASKED | {"broker": cluster.url, "shard_games": 1, "jobs": None}
    plymill.grade(None, cluster.lake, sample_games=2, **asked)
    searched = "SELECT count(DISTINCT game_id) FROM moves WHERE is_top_move IS NOT NULL"
    assert query(cluster.lake, searched) == [(2,)]
    assert plymill.grade(None, cluster.lake, **asked).layers[0].games == 3
    assert query(cluster.lake, EVERY_ROW) == query(built.layered, EVERY_ROW)


@pytest.mark.slow
def test_a_presets_match_rate_is_never_its_own_biased_one(tmp_path, caplog):
    source, lake = dump(tmp_path / "games.pgn", GAMES[:3]), tmp_path / "lake"
    plymill.grade(source, lake, preset="bulk", jobs=1)
    rates = "SELECT game_id, color, engine_match_rate FROM {} ORDER BY ALL"
    with query_rows(rates.format("player_games"), lake=lake) as rows:
        assert rows.read_all()["engine_match_rate"].null_count == 6
    assert "`plymill grade --top-moves K`" in caplog.text
    plymill.grade(None, lake, where=f"game_id <> '{MATE}'", **ASKED)
    expected = f"""
        SELECT game_id, color, if(game_id = '{MATE}', NULL,
            avg((legal_moves = 1 OR move_rank IS NOT DISTINCT FROM 1)::INTEGER))
        FROM moves GROUP BY 1, 2 ORDER BY ALL"""
    assert query(lake, rates.format("player_games")) == query(lake, expected)
    assert {rate for *_, rate in query(lake, rates.format("method_scores('mq')"))} == {None}


@pytest.mark.slow
def test_a_night_does_not_start_again_with_other_settings(built, stockfish):
    state = Lake.open(built.layered).state
    plan = LayerChoice(top_moves=4).plan(state.analyses["embedded"], Execution(stockfish), state)
    with pytest.raises(plymill.PlymillError, match="made with --top-moves 3 --top-moves-nodes 500"):
        plan.pinned(state)


@pytest.mark.parametrize(
    "wrong", [{"top_moves_nodes": 900}, {"top_moves": 0}, {"top_moves": True}, {"top_moves": 999}]
)
def test_a_wrong_number_is_refused_by_name(tmp_path, wrong):
    with pytest.raises(plymill.UsageError, match=r"top.moves"):
        plymill.grade(None, tmp_path, **wrong)
