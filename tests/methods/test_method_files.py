"""A user's method: its file, and what each parameter does."""

import json

import pytest

import plymill
from plymill import UsageError
from plymill.pipeline.grading.catalog import (
    built_in_methods,
    load_methods,
    method_toml,
    name_for_file,
)
from plymill.pipeline.grading.scores import method_layer, score_method
from tests.methods.games import Mate, Ply, add_part, game, records, tables


@pytest.fixture
def write(tmp_path):
    def write(text, name="mine"):
        file = tmp_path / f"{name}.toml"
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    return write


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[curve]\nslop = 0.003", "`curve.slop`. Did you mean `curve.slope`"),
        ("slope = 0.003", "`slope`. Did you mean `curve.slope`"),
        ("[curves]\nslope = 0.003", "`curves`"),
        ("curve = 3", "`curve`"),
        ('[curve]\nslope = "steep"', "`curve.slope`"),
        ("[curve]\nslope = -0.003", "`curve.slope`"),
        ("[curve]\nslope = nan", "`curve.slope`"),
        ("[curve]\nclamp_cp = false", "`curve.clamp_cp`"),
        ("[move]\nscale = inf", "`move.scale`"),
        ("[move]\nloss_cap_cp = true", "`move.loss_cap_cp`"),
        ('[game]\nmean = "median"', "`game.mean` is 'median', not one of two_means"),
        ("[labels]\nmistake = 50", "`mistake` and `blunder` must rise"),
        ("[labels]\ngreat_cp = 20", "`good_cp`"),
        ('[move]\nmeasure = "loss_index"', "`game.mean`"),
        ('extends = "chesscom"', "`extends` is 'chesscom'"),
        ('name = "x\'); DROP VIEW games; --"', "`name`"),
        ('name = "lichess"', "a `name` of its own"),
        ('name = "skill"', "a `name` of its own"),
        (method_toml(built_in_methods()[3]), "a `name` of its own"),
        ("[curve", "mine.toml"),
        ("", "empty"),
    ],
)
def test_a_wrong_key_or_value_is_refused_by_name(write, text, named):
    with pytest.raises(UsageError) as refusal:
        load_methods([write(text)])
    assert named in str(refusal.value)


@pytest.mark.parametrize("taken", ["lichess", "skill"])
def test_a_fitted_method_never_gets_a_built_in_name(taken, tmp_path):
    assert name_for_file(tmp_path / f"{taken}.toml") == f"fitted_{taken}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_alike_however_it_was_saved(write, encoding):
    method = load_methods([write('description = "Réti"\r\n[curve]\r\nslope = 1'.encode(encoding))])[
        -1
    ]
    assert (method.name, method.description, method.curve.slope) == ("mine", "Réti", 1)


@pytest.mark.parametrize("method", built_in_methods(), ids=lambda method: method.name)
def test_a_printed_method_reads_back(write, method):
    text = method_toml(method).replace(f'name = "{method.name}"', 'name = "copy"')
    assert load_methods([write(text)])[-1].parameters == method.parameters


def test_stored_scores_are_keyed_by_parameters_not_by_name(write):
    slopes = {"a": 0.003, "b": 0.003, "c": 0.0031}
    methods = load_methods(write(f"[curve]\nslope = {k}", name) for name, k in slopes.items())
    a, b, c = (method_layer("method_scores", [method]).key for method in methods[-3:])
    assert a == b != c


# White loses 10, 20, 40, 800, 160 and 0 centipawns in turn.
LOSSES = game(
    *(Ply(-10, is_book=True, phase="opening"), Ply(0, phase="opening")),
    *(Ply(-20, phase="opening"), 0),
    *(Ply(-40, legal_moves=1), 0),
    *(Ply(-800, elapsed=0.5), -800),
    *(-960, Mate(2)),
    Mate(1),
    start=0,
)


@pytest.mark.parametrize(
    ("text", "losses"),
    [
        ("[move]\nloss_cap_cp = 300", [10, 20, 40, 300, 160, 0]),
        ("[curve]\nclamp_cp = 500", [10, 20, 40, 500, 0, 0]),
        ("[skip]\nbook = true", [20, 40, 800, 160, 0]),
        ("[skip]\nopening = true", [40, 800, 160, 0]),
        ("[skip]\nfirst_plies = 5", [800, 160, 0]),
        ("[skip]\nafter_plies = 5", [10, 20, 40]),
        ("[skip]\nforced = true", [10, 20, 800, 160, 0]),
        ("[skip]\ndecided_cp = 800", [10, 20, 40, 800]),
        ("[skip]\nfaster_than_seconds = 1", [10, 20, 40, 160, 0]),
    ],
)
def test_a_method_can_redefine_acpl(write, text, losses):
    white = score_method(*tables([LOSSES]), load_methods([write(text)])[-1]).to_pylist()[0]
    assert (white["counted_moves"], white["acpl"]) == (len(losses), sum(losses) / len(losses))


@pytest.mark.parametrize(("mate", "loss"), [("", 0), ("mate_cp = 1000", 400)])
def test_a_mate_is_worth_the_clamp_unless_the_file_says_otherwise(write, mate, loss):
    method = load_methods([write(f"[curve]\nclamp_cp = 1500\n{mate}")])[-1]
    white = score_method(*tables([game(Mate(5), start=1400)]), method).to_pylist()[0]
    assert white["acpl"] == loss


def test_a_new_method_works_at_once_in_every_view(write, tmp_path):
    # With a decay of ln(2) / 25, a move that loses 25 points scores half.
    file = write(
        """
        [curve]
        slope = 0.010986122886681098 # ln(3) / 100, so that -100 is 25%
        mate_cp = 100
        [move]
        scale = 100
        decay = 0.027725887222397813
        offset = 0
        bonus = 0
        [game]
        mean = "weighted"
        weights = "equal"
        [labels]
        rule = "win_loss"
        blunder = 26
        """
    )
    lake = add_part(tmp_path / "lake", [game(Mate(-3), 0, 0, start=0, white="ann")])
    connection = plymill.connect(lake, method_files=[file])
    first = records(connection, "FROM method_moves('mine') WHERE ply = 1")[0]
    assert (first["accuracy"], first["label"]) == (pytest.approx(50), "mistake")
    for query in (
        "SELECT accuracy_mine, acpl_mine FROM player_games WHERE player = 'ann'",
        "SELECT accuracy, acpl FROM method_scores('mine') WHERE player = 'ann'",
        "SELECT accuracy, acpl FROM method_players('mine')",
    ):
        assert connection.sql(query).fetchall() == [(pytest.approx(75), 50)]


def test_the_commands_list_show_and_refuse_methods(cli, write):
    file = write('extends = "mq"\n[skip]\nfaster_than_seconds = false')
    listed = json.loads(cli("methods", "list", "--method-file", file, "--format", "json").stdout)
    assert [row["score_column"] for row in listed[-2:]] == ["loss_index", "loss_index_mine"]
    shown = cli("methods", "show", "mine", "--method-file", file).stdout
    assert "slope = 0.003624\n" in shown
    assert "faster_than_seconds = false\n" in shown
    assert "Choose from lichess" in cli("methods", "show", "mine", expect=2).stderr
