import json
import math

import pyarrow as pa
import pytest

import plymill
from plymill.api.fidelity import fidelity
from plymill.base.errors import PlymillError
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import GAMES, PLIES
from plymill.studies.fidelity import agreement

# White's evals after each ply. In TRUE, White blunders twice and Black is once inaccurate.
TRUE = [15, 15, -300, -300, -300, -200, -600, -600]
# It finds the first blunder, sees the second as an inaccuracy, and invents one by Black.
ROUGH = [15, 15, -300, -300, -300, 0, -80, -80]


def win(cp):
    return 100 / (1 + math.exp(-0.00368208 * cp))


def add_analysis(
    lake, name, evals_by_game, *, cpu_seconds=0.0, nodes=None, moves_hash=1, tags=None
):
    games, plies = [], []
    for game_id, evals in evals_by_game.items():
        key = {"analysis": name, "month": "unknown", "game_id": game_id}
        games.append(key | {"start_eval_cp": 15, "ply_count": len(evals), "moves_hash": moves_hash})
        games[-1] |= tags(game_id) if tags else {}
        plies += [
            key
            | {"ply": ply, "color": "white" if ply % 2 else "black", "uci": "a2a3"}
            | {"eval_cp": cp, "legal_moves": 20, "is_book": False, "nodes": nodes}
            | {"phase": "middlegame", "lichess_phase": "middlegame"}
            for ply, cp in enumerate(evals, start=1)
        ]
    change = Change(analyses=[Analysis(name, None, {})])
    where = {"analysis": name, "month": "unknown", "part": new_name()}
    change.add("games", pa.Table.from_pylist(games, GAMES), cpu_seconds=cpu_seconds, **where)
    change.add("plies", pa.Table.from_pylist(plies, PLIES), **where)
    Lake.open(lake, create=True).commit(lambda _: change)


def values(lake, *analyses, **arguments):
    rows = fidelity(lake, analyses, **arguments).table.to_pylist()
    return {row["measure"]: row["value"] for row in rows} | {"games": rows[0]["games"]}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """Twelve shared games, of which `rough` gets half exactly right; and some unshared ones."""
    lake = tmp_path_factory.mktemp("fidelity") / "lake"
    add_analysis(lake, "embedded", {f"g{n:02}": TRUE for n in range(14)})
    rough = {f"g{n:02}": ROUGH if n % 2 else TRUE for n in range(12)} | {"own": ROUGH}
    add_analysis(lake, "rough", rough, cpu_seconds=0.52, nodes=700)
    add_analysis(lake, "exact", {f"g{n:02}": TRUE for n in range(12)}, cpu_seconds=9.6, nodes=9000)
    return lake


@pytest.fixture(scope="module")
def rough(lake):
    return values(lake, "rough")


def test_labels_are_scored_as_worked_by_hand(rough):
    assert rough["games"] == 12
    # In two games: four true blunders, four claimed, three of them right.
    assert (rough["blunder_precision"], rough["blunder_recall"], rough["blunder_f1"]) == (0.75,) * 3
    assert (rough["inaccuracy_precision"], rough["inaccuracy_recall"]) == (0.5, 0.5)
    assert rough["any_error_f1"] == 1
    assert rough["mistake_f1"] is None


def test_losses_are_scored_as_worked_by_hand(rough):
    # White loses 80 cp in place of 400, and Black 300 in place of 100, each over four moves.
    assert (rough["acpl_error"], rough["acpl_bias"]) == ((80 + 50) / 4, (-80 + 50) / 4)
    black = (win(0) - win(-300)) - (win(-200) - win(-300))
    white = (win(0) - win(-80)) - (win(-200) - win(-600))
    assert rough["move_loss_error"] == pytest.approx((abs(black) + abs(white)) / 16, abs=1e-6)
    assert rough["move_loss_bias"] == pytest.approx((black + white) / 16, abs=1e-6)


@pytest.mark.slow
def test_accuracy_is_the_one_that_every_other_query_sees(lake, rough):
    with plymill.connect(lake) as database:
        error, bias = database.sql(
            """SELECT avg(abs(a.accuracy_lichess - r.accuracy_lichess)),
                avg(a.accuracy_lichess - r.accuracy_lichess)
            FROM player_games a JOIN player_games r USING (game_id, color)
            WHERE a.analysis = 'rough' AND r.analysis = 'embedded'"""
        ).fetchall()[0]
    assert error > 1
    assert (rough["accuracy_error"], rough["accuracy_bias"]) == pytest.approx((error, bias), 1e-5)


def test_cost_comes_from_the_log_and_the_stored_nodes(rough):
    assert (rough["cpu_ms_per_ply"], rough["nodes_per_ply"]) == (5, 700)
    assert rough["reference_nodes_per_ply"] is None


def test_another_method_brings_its_own_score(lake):
    by_mq = values(lake, "rough", method="mq")
    assert by_mq["loss_index_error"] > 1
    assert by_mq["blunder_f1"] is None


@pytest.mark.slow
def test_the_result_does_not_depend_on_the_batches(lake, monkeypatch):
    whole = fidelity(lake, ["rough"]).table
    monkeypatch.setattr(agreement, "BATCH_GAMES", 7)
    assert fidelity(lake, ["rough"]).table == whole


def test_evals_that_the_reference_lacks_count_on_neither_side(tmp_path):
    add_analysis(tmp_path, "embedded", {"game": TRUE[:5] + [None] * 3})
    add_analysis(tmp_path, "rough", {"game": ROUGH})
    found = values(tmp_path)
    assert (found["accuracy_error"], found["acpl_error"], found["blunder_f1"]) == (0, 0, 1)


def test_one_id_with_other_moves_is_not_a_shared_game(tmp_path):
    add_analysis(tmp_path, "embedded", {"game": TRUE})
    with pytest.raises(PlymillError, match="compares two analyses, and this lake has 1"):
        fidelity(tmp_path)
    add_analysis(tmp_path, "rough", {"game": ROUGH}, moves_hash=2)
    with pytest.raises(PlymillError, match="No game of rough is also graded under embedded"):
        fidelity(tmp_path)


def test_without_embedded_evals_the_reference_must_be_named(tmp_path):
    add_analysis(tmp_path, "exact", {"game": TRUE})
    add_analysis(tmp_path, "rough", {"game": ROUGH})
    with pytest.raises(plymill.UsageError, match="--reference: exact, rough"):
        fidelity(tmp_path)
    with pytest.raises(plymill.UsageError, match="exact is the reference"):
        fidelity(tmp_path, ["exact"], reference="exact")
    assert values(tmp_path, reference="exact")["blunder_recall"] == 0.5


def test_the_command_gives_paired_differences_with_intervals(lake, cli):
    flags = ("--analysis", "exact", "--baseline", "rough", "--format", "json")
    rows = {
        row["measure"]: row for row in json.loads(cli("fidelity", "--lake", lake, *flags).stdout)
    }
    f1 = rows["blunder_f1"]
    assert (f1["value"], f1["low"], f1["high"], f1["difference"]) == (1, 1, 1, 0.25)
    assert 0 < f1["difference_low"] < 0.25 < f1["difference_high"] < 0.5


def test_the_command_ends_with_the_analyses_cheapest_first(lake, cli):
    done = cli("fidelity", "--lake", lake)
    assert "rough against embedded: 12 games, lichess method" in done.stdout
    assert [line.split()[0] for line in done.stdout.splitlines()[-2:]] == ["rough", "exact"]
    assert done.stderr == ""


def test_a_notebook_shows_the_commands_tables(lake):
    measured = fidelity(lake, "rough")
    assert "<strong>rough against embedded: 12 games, lichess method" in measured._repr_html_()
    assert ">blunder_f1</td>" in measured._repr_html_()
    assert repr(measured) == f"<Fidelity: a table of {len(measured.table)} rows>"


@pytest.fixture(scope="module")
def tilted_lake(tmp_path_factory):
    """`rough` is wrong in the 12 bullet games of weak players, and right in 24 rapid ones."""

    def tags(game_id):
        rating = 1000 + 400 * (int(game_id[1:]) // 12)
        speed = "bullet" if rating == 1000 else "rapid"
        return {"white_elo": rating, "black_elo": rating + 250, "speed": speed}

    lake = tmp_path_factory.mktemp("tilted") / "lake"
    add_analysis(lake, "embedded", {f"g{n:02}": TRUE for n in range(36)}, tags=tags)
    rough = {f"g{n:02}": ROUGH if n < 12 else TRUE for n in range(36)}
    add_analysis(lake, "rough", rough, tags=tags)
    return lake


@pytest.mark.slow
def test_a_bias_is_given_by_each_players_own_rating_and_by_speed(tilted_lake, monkeypatch):
    monkeypatch.setattr(agreement, "BATCH_GAMES", 10)
    rows = fidelity(tilted_lake, by=["rating", "rating_third", "speed"]).table.to_pylist()
    found = {
        (row["split"], row["level"]): (row["games"], row["value"])
        for row in rows
        if row["measure"] == "acpl_bias"
    }
    # Over four moves each, White loses 315 + 80 for 315 + 400, and Black 300 for 100.
    white, black = -80, 50
    assert found == {
        ("all", "all"): (36, (white + black) / 6),
        ("rating", "[1000,1200)"): (12, white),
        ("rating", "[1200,1400)"): (12, black),
        **{("rating", f"[{low},{low + 200})"): (12, 0) for low in (1400, 1600, 1800, 2000)},
        ("rating_third", "[0,1400)"): (12, (white + black) / 2),
        ("rating_third", "[1400,1800)"): (12, 0),
        ("rating_third", "[1800,inf)"): (12, 0),
        ("rating_third", "highest minus lowest"): (12, -(white + black) / 2),
        ("speed", "bullet"): (12, (white + black) / 2),
        ("speed", "rapid"): (24, 0),
    }


def test_the_filters_of_grade_choose_the_games(tilted_lake, cli):
    assert values(tilted_lake, speeds=["bullet"])["acpl_bias"] == -15
    assert values(tilted_lake, min_rating=1300)["games"] == 24
    with pytest.raises(PlymillError, match="passes the filters"):
        values(tilted_lake, min_rating=2500)
    text = cli("fidelity", "--lake", tilted_lake, "--speed", "rapid", "--by", "speed,rating").stdout
    assert "rough by speed" in text
    assert "[1400,1600)" in text
    assert "bullet" not in text


def test_games_without_ratings_have_no_rating_bands(lake):
    rows = fidelity(lake, ["rough"], by=["rating", "rating_third", "speed"]).table
    assert set(rows["level"].to_pylist()) == {"all", "unknown"}
