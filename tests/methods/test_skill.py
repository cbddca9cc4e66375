"""The built-in metric `skill`."""

import bisect
import hashlib
import itertools
import shutil
import tomllib

import pytest

import plymill
from plymill.base.assets import read_asset
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from tests.harness.dumps import dump, game, movetext
from tests.harness.inline import grade_embedded
from tests.harness.older import downgrade

FILE = read_asset("schemas/methods/skill.toml")
MODEL = tomllib.loads(FILE)["skill"]
LOSSES = (0, 19, 20, 34, 35, 60, 100, 150, 250, 400, 520, 900)
# After the first ends with a capture, no other game's first move follows one.
CAPTURE_LAST = "1. e4 { [%eval 0.2] } d5 { [%eval 0.6] } 2. exd5 { [%eval 0.5] }"
FORCED = "1. e4 { [%eval 0.2] } f5 { [%eval 1.5] } 2. Qh5+ { [%eval 1] } g6 { [%eval 4] }"
GAP = "1. e4 { [%eval 0.2] } e5 2. Nf3 { [%eval 0.3] } Nc6 { [%eval 0.2] }"


def ask(lake, query):
    with plymill.connect(lake) as connection:
        return connection.sql(query).fetchall()


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skill")
    lines = [CAPTURE_LAST, movetext(1, plies=120), movetext(2, plies=70), FORCED, GAP]
    games = [game(number, moves=moves) for number, moves in enumerate(lines)]
    grade_embedded(dump(folder / "a.pgn", games), folder / "lake")
    return folder / "lake"


def band(name, value, *starts):
    """The label that the file gives this value."""
    at = bisect.bisect_right(starts, value) - 1
    if at == len(starts) - 1:
        return f"{name} {starts[at]}+"
    first, last = starts[at], starts[at + 1] - 1
    return f"{name} {first}" if first == last else f"{name} {first} to {last}"


def by_the_file(color, move, before, phase, legal, last_loss, last_san, loss):
    ev = band(
        "eval", before, -1000, -999, -600, -350, -200, -120, -60, 0, 60, 120, 200, 350, 600, 1000
    )
    stage, last = (
        band("move", move, 1, 7, 16, 31),
        band("opponent lost", last_loss, 0, 1, 15, 40, 100, 200, 320, 520),
    )
    early = band("move", move, *range(1, 11), 13, 16, 21, 26, 36, 51)
    choices = band("legal moves", legal, 1, 4, 8, 16, 24, 32, 40, 48)
    usual = MODEL["mean_cost"]
    for table, row in {
        "eval_and_move": (ev, band("move", move, 1, 2, 4, 6, 9, 13, 18, 25, 36)),
        "eval_and_phase": (ev, phase),
        "eval_and_opponent_loss": (ev, last),
        "opponent_loss": (last, stage),
        "color": (color, early),
        "legal_moves": (choices, stage),
        "capture": ("opponent captured" if "x" in last_san else "no capture", choices),
    }.items():
        usual *= MODEL["usual"][table][", ".join(row)]
    column = bisect.bisect_right((20, 35, 55, 85, 130, 200, 320, 520), loss)
    rows = {"eval": (ev, stage), "opponent_loss": (last, stage), "color": (color, early)}
    cost = sum(MODEL["costs"][table][", ".join(row)][column] for table, row in rows.items())
    return usual - cost if legal > 1 else 0


def test_a_reader_can_work_out_every_move_and_game_from_the_file(lake):
    query = """
        SELECT game_id, skill, color, (ply + 1) // 2,
            if(color = 'white', 1, -1) * lag(eval_cp, 1, 15) OVER game, phase, legal_moves,
            coalesce(lag(cp_loss) OVER game, 0), lag(san, 1, '') OVER game, cp_loss
        FROM moves WINDOW game AS (PARTITION BY game_id ORDER BY ply)
    """
    by_side = {}
    for game_id, skill, *facts in ask(lake, query):
        if facts[-1] is None:
            assert skill is None
        else:
            assert skill == pytest.approx(by_the_file(*facts))
            by_side.setdefault((game_id, facts[0]), []).append(skill)
    assert by_side["g0000003", "black"][-1] == 0  # it lost 300 centipawns with its only move
    stored = {
        (id_, color): skill
        for id_, color, skill in ask(lake, "SELECT game_id, color, skill FROM player_games")
    }
    assert stored == {side: round(sum(m) * 70 / (len(m) + 35)) for side, m in by_side.items()}


@pytest.mark.slow
def test_a_larger_loss_never_scores_more_whichever_move_or_player_made_it(tmp_path):
    games = [
        game(
            number,
            moves=f"1. e4 {{ [%eval 0.3] }} {san} {{ [%eval {(30 + loss) / 100}] "
            f"[%clk 0:0{number % 3}:00] }}",
            BlackElo=1000 + 50 * number,
        )
        for number, (loss, san) in enumerate(itertools.product(LOSSES, ("e5", "Na6")))
    ]
    grade_embedded(dump(tmp_path / "a.pgn", games), tmp_path / "lake")
    query = "SELECT DISTINCT cp_loss, skill FROM moves WHERE ply = 2 ORDER BY cp_loss"
    losses, skills = zip(*ask(tmp_path / "lake", query), strict=True)
    assert losses == LOSSES
    assert list(skills) == sorted(skills, reverse=True)
    assert skills[0] == skills[1] > 0 > skills[-1]


@pytest.mark.slow
def test_an_older_lake_has_the_same_skill_before_and_after_its_upgrade(lake, tmp_path):
    def skills(lake):
        views = ("moves", "method_moves('mq')", "player_games", "players")
        return [ask(lake, f"SELECT round(skill, 6) FROM {view} ORDER BY ALL") for view in views]

    downgrade(older := shutil.copytree(lake, tmp_path / "older"))
    assert skills(older) == skills(lake)
    assert compact(Lake.open(older)).upgraded_parts
    assert skills(older) == skills(lake)


@pytest.mark.slow
def test_a_review_has_the_lakes_skill(lake):
    review = plymill.game(lake, "g0000001")
    its = "WHERE game_id = 'g0000001'"
    [score] = [each for each in review.scores if each.measure == "skill"]
    assert [(score.white,), (score.black,)] == ask(
        lake, f"SELECT skill FROM player_games {its} ORDER BY color DESC"
    )
    assert [(move.skill,) for move in review.moves] == ask(
        lake, f"SELECT skill FROM moves {its} ORDER BY ply"
    )


def test_the_model_never_changes():
    """Lakes store its scores. A better model needs a new name."""
    numbers = FILE.partition("[curve]")[2]  # all but its name and description
    assert hashlib.sha256(numbers.encode()).hexdigest()[:16] == "b0b2de395364a426"
