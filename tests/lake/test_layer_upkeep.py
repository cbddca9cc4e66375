"""Boards, causes and top moves stay with their games, whatever rewrites or copies a lake."""

import itertools
import shutil
from pathlib import Path

import chess
import pyarrow.parquet as pq
import pytest

import plymill
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.verification import verify
from tests.harness.dumps import dump, game
from tests.maia.lakes import query

pytestmark = pytest.mark.slow

LAYERS = {"positions": True, "causes": True, "top_moves": 2, "top_moves_nodes": 500, "jobs": 1}
STORED = ("positions", "start_boards", "causes", "ranked_plies", "match_rates")
COLUMNS = "ply, san, board_fen(board_before), explanation, refutation, move_rank, top_mover_cps"
RATES = "SELECT color, engine_match_rate FROM player_games ORDER BY ALL"
FOOL = "1. f3 { [%eval -0.5] } e5 { [%eval -0.6] } 2. g4 { [%eval #-1] }"
BISHOP = "1. e4 { [%eval 0.2] } e5 { [%eval 0.2] } 2. Ba6 { [%eval -5] } Nf6 { [%eval 0] }"
UNFINISHED, LEAVERS = "g0000000", "g0000002"


def add(lake, name, games):
    return plymill.grade(dump(lake.with_name(name), games), lake, evals="embedded", **LAYERS)


def moves(lake):
    return query(lake, f"SELECT game_id, {COLUMNS} FROM moves ORDER BY ALL")


def stored_ids(lake, table):
    """Read the files themselves, where a view could hide a row that was left behind."""
    files = lake.glob(f"layers/*/{table}/**/*.parquet")
    return {each for file in files for each in pq.read_table(file)["game_id"].to_pylist()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A lake of two parts, in which every game has rows in every layer."""
    lake = tmp_path_factory.mktemp("upkeep") / "lake"
    add(lake, "first.pgn", [game(0, moves=FOOL), game(1, moves=BISHOP)])
    add(lake, "second.pgn", [game(2, moves=f"{FOOL} Qh4#", White="Leaver")])
    assert [len(stored_ids(lake, table)) for table in STORED] == [3] * len(STORED)
    return lake


@pytest.fixture
def lake(built, tmp_path):
    return shutil.copytree(built, tmp_path / "lake")


def test_compaction_keeps_the_rows_and_a_deletion_takes_its_players(lake):
    before = moves(lake)
    compact(Lake.open(lake))
    assert len(Lake.open(lake).state.parts()) == 1
    assert moves(lake) == before
    plymill.delete(lake, players="Leaver")
    assert moves(lake) == [row for row in before if row[0] != LEAVERS]
    assert not any(LEAVERS in stored_ids(lake, table) for table in STORED)
    assert verify(Lake.open(lake)).problems == ()


def test_a_replaced_game_loses_its_rows_and_gets_those_of_the_new_copy(lake, tmp_path):
    others = [row for row in moves(lake) if row[0] != UNFINISHED]
    longer = [game(0, moves=f"{FOOL} a6 {{ [%eval -1] }}")]
    assert plymill.grade(dump(tmp_path / "a.pgn", longer), lake, evals="embedded").replaced == 1
    assert {row[3:] for row in moves(lake) if row[0] == UNFINISHED} == {(None,) * 5}
    summary = plymill.grade(None, lake, **LAYERS)
    assert [layer.games for layer in summary.layers] == [1, 1, 1]
    add(tmp_path / "fresh", "longer.pgn", longer)
    assert moves(lake) == moves(tmp_path / "fresh") + others
    assert moves(lake)[3][4] == "misses a mate in 1"
    assert verify(Lake.open(lake)).problems == ()


@pytest.mark.parametrize("pseudonymise", [False, True])
def test_an_export_has_the_rows_of_its_games(built, tmp_path, pseudonymise):
    copy = tmp_path / "copy"
    plymill.export(built, copy, pseudonymise=pseudonymise, where=f"game_id <> '{LEAVERS}'")
    kept = [row[1:] for row in moves(built) if row[0] != LEAVERS]
    assert sorted((row[1:] for row in moves(copy)), key=str) == sorted(kept, key=str)
    assert set(query(copy, RATES)) <= set(query(built, RATES))
    ids = {each for (each,) in query(copy, "SELECT game_id FROM games")}
    assert (UNFINISHED in ids) != pseudonymise
    assert all(stored_ids(copy, table) == ids for table in STORED)
    assert verify(Lake.open(copy)).problems == ()
    assert [layer.games for layer in plymill.grade(None, copy, **LAYERS).layers] == [0, 0, 0]


@pytest.mark.parametrize("name", ["lake-1", "lake-2", "lake-3"])
def test_an_older_lake_takes_the_layers_and_shows_them_in_moves(name, tmp_path):
    lake = shutil.copytree(Path(__file__).parents[1] / "release" / name, tmp_path / name)
    analysis = min(Lake.open(lake).state.analyses)
    plymill.grade(None, lake, analysis=analysis, **LAYERS)

    def ask(sql):
        return query(lake, f"{sql} ORDER BY ALL", analysis=analysis)

    shown = "SELECT game_id, ply, board_fen(board_before), uci, cause, move_rank FROM moves"
    rows = ask(shown)
    for (_, _, fen, uci, *_), (_, ply, next_fen, *_) in itertools.pairwise(rows):
        board = chess.Board(fen, chess960=True)
        board.push_uci(chess.Board(fen).uci(chess.Move.from_uci(uci), chess960=True))
        assert ply == 1 or board.board_fen() == next_fen.split()[0]
    causes = ask("SELECT game_id, ply, cause FROM causes")
    assert [(*row[:2], row[4]) for row in rows if row[4]] == causes != []
    ranks = ask("SELECT game_id, ply, rank FROM top_moves WHERE is_played")
    assert [(*row[:2], row[5]) for row in rows if row[5]] == ranks != []
    compact(Lake.open(lake))
    assert ask(shown) == rows
    assert verify(Lake.open(lake)).problems == ()
