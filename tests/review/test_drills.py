import csv
import datetime
import io
import json

import chess.pgn
import pyarrow as pa
import pytest

import plymill
from plymill.api.review import drill_queue
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.analysis import EngineIdentity
from plymill.schemas.layers import LAYER_TABLES, LinesSettings, MaiaSettings
from plymill.schemas.tables import LAYER_GAMES, conform
from tests.harness.dumps import dump, game
from tests.harness.inline import grade_embedded
from tests.maia.lakes import HOSTILE, query

AFTER_E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1"
# By ply: the loss, findability and temptation. Odd plies are White's.
CASES = {
    1: (50, 0.0399, 0.3),
    2: (10, 0.04, 0.3001),
    3: (12, 0.5, 0.1),
    4: (40, 0.25, 0.2),
    5: (90, 0.9, 0.9),
    6: (20, 0.0, 0.95),
}
# Lichess calls plies 1 to 4 an inaccuracy, a mistake and two blunders.
MOVES = (
    "1. e4 { [%eval -0.5] } e5 { [%eval 0.8] } 2. f4 { [%eval -1.1] } f6 { [%eval 2.6] } 3. a3 a6"
)
# At 0.00368208 a centipawn, 21 below level is 1.93 points and 22 is 2.02.
WHITE_LINES = [("e4 e5 Nf3", 0), ("d4", -21), ("c4", -22)]
BLACK_LINES = [("e5 Nf3 Nc6", 0), ("c5", 21), ("e6", 22)]


def rows_of(ply):
    loss, findability, temptation = CASES[ply]
    color, fen, lines = [
        ("black", AFTER_E4, BLACK_LINES),
        ("white", chess.STARTING_FEN, WHITE_LINES),
    ][ply % 2]
    san = "d4" if ply == 5 else ("f6", "f3")[ply % 2]
    error = {"ply": ply, "color": color, "fen": fen, "san": san, "win_loss": loss}
    classification = "blunder" if loss >= 30 else "inaccuracy"
    yield "searched_errors", error | {"classification": classification}
    yield "maia", error | {"maia_model": 1500, "findability": findability, "temptation": temptation}
    for rank, (line, cp) in enumerate(lines, start=1):
        yield "lines", {"ply": ply, "rank": rank, "san": line[:2], "line_san": line, "eval_cp": cp}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """One game, with layer rows that are written by hand to lie at the thresholds."""
    folder = tmp_path_factory.mktemp("drills")
    name = HOSTILE.replace("\\", r"\\").replace('"', r"\"")
    text = game(0, moves=MOVES, White="Åsa", Black=name)
    grade_embedded(dump(folder / "game.pgn", [text]), folder / "lake")
    lake = Lake.open(folder / "lake")
    (part,) = lake.state.parts()
    lines = LinesSettings("embedded", 1, EngineIdentity("By hand", None, ""), None, 1).layer
    maia = MaiaSettings("embedded", 1, lines.key, {}).layer
    rows = [row for ply in CASES for row in rows_of(ply)] + [("layer_games", {})]
    place = {"analysis": "embedded", "month": part.games.month}
    change = Change(layers=[lines, maia])
    for layer, tables in [(lines, ["searched_errors", "lines"]), (maia, ["maia"])]:
        for table in [*tables, "layer_games"]:
            schema = LAYER_TABLES.get(table, LAYER_GAMES)
            some = pa.Table.from_pylist([row for name, row in rows if name == table], schema)
            some = conform(some, schema, layer=layer.key, game_id="g0000000", **place)
            change.add(table, some, part=part.id, scope=layer.key, **place)
    lake.commit(lambda _: change)
    return folder / "lake"


def test_tags_and_drills_change_exactly_at_their_thresholds(lake):
    assert query(lake, "SELECT ply, maia_tags, is_drill FROM errors ORDER BY ply") == [
        (1, ["engine_only"], False),
        (2, ["common_trap"], True),
        (3, [], True),
        (4, [], True),
        (5, ["common_trap"], False),  # the move played is one of the acceptable answers
        (6, ["engine_only", "common_trap"], False),
    ]


def test_an_alternative_is_acceptable_within_two_points_for_the_side_to_move(lake):
    sql = "SELECT best_san, alternatives FROM errors WHERE ply <= 2 ORDER BY ply"
    assert query(lake, sql) == [("e4", ["d4"]), ("e5", ["c5"])]
    assert query(lake, "SELECT _is_acceptable(2e0), _is_acceptable(2.000001)") == [(True, False)]


def test_the_queue_is_sorted_by_loss_times_findability(lake, cli):
    assert query(lake, "SELECT ply, instructiveness FROM drills") == [(4, 10), (3, 6), (2, 0.4)]
    listed = json.loads(cli("drills", "--lake", lake, "--format", "json").stdout)
    assert [(drill["ply"], drill["player"]) for drill in listed] == [
        (4, HOSTILE),
        (3, "Åsa"),
        (2, HOSTILE),
    ]


def test_a_player_is_found_in_any_case_and_an_unknown_one_is_an_error(lake):
    with drill_queue(lake, players=["åSA"]) as drills:
        assert drills.read_all()["ply"].to_pylist() == [3]
    unknown = drill_queue(lake, players=["Åsa", "' OR 1=1 --"])
    with pytest.raises(plymill.PlymillError, match="No game here has a player"), unknown:
        pass


@pytest.mark.parametrize(
    ("wanted", "plies"),
    [
        ({"players": ["åsa", HOSTILE], "speeds": ["blitz", "rapid"]}, [4, 3, 2]),
        ({"speeds": ["bullet"]}, []),
        ({"since": datetime.date(2024, 3, 5), "until": datetime.date(2024, 3, 5)}, [4, 3, 2]),
        ({"since": datetime.date(2024, 3, 6)}, []),
        ({"until": datetime.date(2024, 3, 4)}, []),
    ],
)
def test_the_queue_narrows_to_players_speeds_and_days(lake, wanted, plies):
    assert plymill.drills(lake, **wanted)["ply"].to_pylist() == plies


def test_a_lake_without_maia_says_how_to_add_it(tmp_path):
    grade_embedded(dump(tmp_path / "game.pgn", [0]), tmp_path / "lake")
    with pytest.raises(plymill.PlymillError, match="grade --maia"), drill_queue(tmp_path / "lake"):
        pass


def test_a_hostile_name_is_inert_in_the_table_and_in_csv(lake, cli):
    table = cli("drills", "--lake", lake, "--limit", 2).stdout
    assert "\x1b" not in table and "1... f6??  e5, c5" in table and "The first 2" in table
    rows = list(
        csv.DictReader(io.StringIO(cli("drills", "--lake", lake, "--format", "csv").stdout))
    )
    assert [row["player"] for row in rows] == ["'" + HOSTILE, "Åsa", "'" + HOSTILE]


def test_puzzles_start_at_the_error_and_have_the_answer_as_their_main_line(lake, cli, tmp_path):
    cli("drills", "--lake", lake, "--output", tmp_path / "study.pgn")
    with (tmp_path / "study.pgn").open(encoding="utf-8") as stream:
        first, second, _ = iter(lambda: chess.pgn.read_game(stream), None)
    assert not first.errors and not second.errors
    assert (first.board().fen(), first.headers["Orientation"]) == (AFTER_E4, "black")
    assert [(node.san(), node.nags) for node in first.variations] == [
        ("e5", set()),
        ("c5", set()),
        ("f6", {chess.pgn.NAG_BLUNDER}),
    ]
    assert "1... e5 2. Nf3 Nc6" in " ".join(first.next().comments[0].split())
    assert first.headers["Black"].startswith("=1+1 </script>")
    assert second.headers["White"] == "Åsa"
