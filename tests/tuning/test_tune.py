"""`plymill tune`, and what takes the file that it writes."""

import io
import json
import re

import chess.pgn
import pytest

import plymill
from plymill.api.tuning_sources import games_of_dumps
from plymill.base.errors import PlymillError, UsageError
from plymill.workers.tuning.games import TuningGames
from tests.cluster.runs import finish
from tests.conftest import SAMPLE
from tests.harness.dumps import dump, game, globbed, movetext
from tests.harness.scripted_engine import other_engine
from tests.harness.servers import cluster  # noqa: F401

ROWS = "game_id, ply, eval_cp, eval_mate, best_uci, nodes"


@pytest.fixture(scope="module")
def tuned(cli, stockfish, tmp_path_factory):
    """A model from a deeper analysis of the openings of the bundled games."""
    folder = tmp_path_factory.mktemp("tuned")
    text, games = io.StringIO(SAMPLE.read_text()), []
    while record := chess.pgn.read_game(text):
        for plies in (7, 12):
            moves = record.board().variation_san(list(record.mainline_moves())[:plies])
            games.append(game(len(games), moves=moves))
    cli("grade", dump(folder / "games.pgn", games), "--lake", folder / "lake", "--nodes", 5000)
    flags = ("--lake", folder / "lake", "--reference", "nodes", "--output", folder / "model.json")
    return folder, json.loads(cli("tune", *flags, "--json").stdout)


def test_the_gain_is_reported_on_games_that_were_not_fitted(tuned):
    _, summary = tuned
    assert (summary["fitted_games"], summary["held_out_games"]) == (24, 4)
    errors = [gain for gain in summary["gains"] if gain["measure"] == "move_loss_error"]
    assert [gain["preset"] for gain in errors] == ["bulk", "fine"]
    for gain in errors:
        assert 0 < gain["model"] < 5
        assert gain["difference"] == pytest.approx(gain["model"] - gain["shipped"], abs=1e-5)


def test_a_model_names_the_analysis_and_reaches_workers_through_the_lake(
    tuned,
    cluster,  # noqa: F811
    cli,
    tmp_path,
):
    folder, _ = tuned
    model = tmp_path / "copy.json"
    model.write_bytes((folder / "model.json").read_bytes())
    run = ("grade", folder / "games.pgn", "--json")
    chosen = ("--preset", "bulk", "--model", model)
    local = json.loads(cli(*run, *chosen, "--lake", tmp_path / "local").stdout)["analysis"]
    assert re.search("-bulk-tuned-[0-9a-f]{8}$", local)
    cli(*run, *chosen, "--lake", cluster.lake, "--limit", 1)
    model.unlink()
    cluster.worker()
    assert finish(cluster.plymill(*run, "--analysis", local))["graded"] == 27
    assert globbed(cluster.lake, "plies", ROWS) == globbed(tmp_path / "local", "plies", ROWS)
    cli(*run, "--preset", "bulk", "--lake", tmp_path / "plain")
    assert globbed(cluster.lake, "plies", ROWS) != globbed(tmp_path / "plain", "plies", ROWS)
    with plymill.connect(cluster.lake) as connection:
        assert len(connection.sql("SELECT settings FROM analyses").fetchall()[0][0]) < 1000


def test_a_night_takes_a_model_and_stops_if_it_is_replaced(tuned, cli, tmp_path):
    model = json.loads((tuned[0] / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(model))
    dump(tmp_path / "drop" / "a.pgn", [1])
    (tmp_path / "night.toml").write_text(
        'lake = "lake"\nsettle_seconds = 0\n[[source]]\nfolder = "drop"\n'
        '[[grade]]\npreset = "bulk"\nmodel = "model.json"\n'
    )
    night = ("nightly", tmp_path / "night.toml", "--json")
    assert json.loads(cli(*night).stdout)["graded"] == 1
    model["network"]["error_unit"] *= 2
    (tmp_path / "model.json").write_text(json.dumps(model))
    [problem] = json.loads(cli(*night, expect=1).stdout)["problems"]
    assert "another model" in problem
    assert len(globbed(tmp_path / "lake", "games")) == 1


def test_a_model_is_refused_with_another_engine_or_search(tuned, stockfish, tmp_path):
    folder, _ = tuned
    given = {"dumps": SAMPLE, "lake": tmp_path / "lake", "model": folder / "model.json"}
    with pytest.raises(PlymillError, match="fitted for Stockfish"):
        plymill.grade(**given, preset="bulk", engine=other_engine(tmp_path, stockfish))
    with pytest.raises(UsageError, match="only with the presets bulk, fine, standard"):
        plymill.grade(**given, preset="deep")
    assert not (tmp_path / "lake").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:2000],
        lambda text: text.replace("plymill-model-2", "plymill-model-1"),
        lambda text: re.sub('"weights": "....', '"weights": "', text),
        lambda text: re.sub('"error_unit": .*,', '"error_unit": 0,', text),
        lambda text: re.sub('"channels": .*,', '"channels": 3,', text),
        lambda text: "\x80\x04\x95 a pickle",
    ],
)
def test_a_damaged_model_is_refused_by_name(tuned, tmp_path, damage):
    (tmp_path / "bad.json").write_text(damage((tuned[0] / "model.json").read_text()))
    with pytest.raises(UsageError, match=r"bad\.json is not a model"):
        plymill.grade(SAMPLE, tmp_path / "lake", preset="bulk", model=tmp_path / "bad.json")


@pytest.mark.slow
def test_tags_clocks_and_a_dumps_evals_change_no_row(stockfish, tmp_path):
    moves = movetext(3, plies=20, evals=False)
    tagged = game(
        2, moves=movetext(3, plies=20).replace("] }", "] [%clk 0:00:01] }"), WhiteElo=2900
    )
    games = dump(tmp_path / "a.pgn", [game(1, moves=moves, TimeControl="900+9"), tagged])
    plymill.grade(games, tmp_path / "lake", preset="bulk", jobs=1)
    rows = [row[1:] for row in globbed(tmp_path / "lake", "plies", ROWS)]
    assert rows[:20] == rows[20:]


@pytest.mark.slow
def test_no_game_is_both_fitted_and_held_out_and_no_older_one_is_held_out(tmp_path):
    games = TuningGames(seed=0)
    for name, numbers in {"new": range(40), "overlap": range(32, 48), "old": range(99)}.items():
        file = dump(tmp_path / f"{name}.pgn", numbers)
        games.add(*games_of_dumps(str(file), tmp_path / "lake", 1000), older=name == "old")
    fitted, held_out = (
        [game_id for shard in shards for game_id in shard.games["game_id"].to_pylist()]
        for shards in (games.fitted, games.held_out)
    )
    assert sorted(fitted + held_out) == [f"g{number:07}" for number in range(99)]
    assert len(held_out) == 6
    assert max(held_out) < "g0000048"


@pytest.mark.parametrize(
    ("games", "code", "words"),
    [
        (None, 2, "Name either a DUMP"),
        ([game(1, moves=movetext(1, evals=False))], 1, "has [%eval] comments"),
        ([1, 2, 3], 1, "at least 16 games"),
    ],
)
def test_too_little_to_learn_from_is_explained(cli, stockfish, tmp_path, games, code, words):
    dumps = [dump(tmp_path / "a.pgn", games)] if games else []
    assert words in cli("tune", *dumps, "--output", tmp_path / "m.json", expect=code).stderr
    assert not (tmp_path / "m.json").exists()
