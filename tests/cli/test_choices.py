"""Which analysis and which games a call means, when flags, variables and settings all speak."""

import pytest
from click.testing import CliRunner

import plymill
from plymill.api import grading
from plymill.api.keywords import GradeKeywords
from plymill.cli.commands.grade import command
from plymill.cli.main import plymill as root
from plymill.launch.analysis_choice import AnalysisChoice
from plymill.launch.execution import Execution
from plymill.pipeline.ingest.selection.arguments import make_filters
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.analysis import EMBEDDED, EngineIdentity
from plymill.workers.passes.presets import Search
from tests.harness.dumps import dump, game, globbed, movetext
from tests.harness.inline import grade_embedded

ENGINE = EngineIdentity("Stockfish 1", None, "0")
FINE, UNIFORM = Search(preset="fine").analysis(ENGINE), Search(nodes=10).analysis(ENGINE)
FULL = LakeState(analyses={each.name: each for each in (FINE, UNIFORM, EMBEDDED)})


class KnownEngine(Execution):
    def engines(self):
        yield ENGINE


def test_embedded_evals_named_by_a_part_still_leave_out_games_without_any(tmp_path):
    games = dump(tmp_path / "a.pgn", [1, game(2, moves=movetext(2, evals=False))])
    first = grade_embedded(games, tmp_path / "lake")
    again = plymill.grade(games, tmp_path / "lake", analysis="embed", jobs=1)
    assert (again.run, again.filtered_by_reason) == (first.run, {"no_evals": 1})
    assert globbed(tmp_path / "lake", "games", "game_id") == [("g0000001",)]
    with pytest.raises(plymill.UsageError, match="without evals"):
        plymill.grade(games, tmp_path / "lake", analysis="embed", has_evals=False)


@pytest.mark.parametrize("state", [FULL, LakeState()], ids=["in the lake", "new"])
@pytest.mark.parametrize(
    ("analysis", "way"),
    [
        (FINE, {"nodes": 1_000_000}),
        (FINE, {"preset": "deep"}),
        (FINE, {"evals": "embedded"}),
        (EMBEDDED, {"preset": "fine"}),
        (EMBEDDED, {"evals": "engine"}),
    ],
)
def test_a_way_that_disagrees_with_the_named_analysis_is_refused(state, analysis, way):
    for resolve in (AnalysisChoice.resolve, AnalysisChoice.pinned):
        with pytest.raises(plymill.UsageError, match=analysis.name):
            resolve(AnalysisChoice(analysis=analysis.name, **way), KnownEngine(), state)


def test_a_way_that_agrees_with_the_named_analysis_is_not():
    for name, way, meant in [
        ("fine", {"preset": "fine", "evals": "engine"}, FINE),
        ("nodes", {"nodes": 10}, UNIFORM),
        ("embed", {"evals": "embedded"}, EMBEDDED),
    ]:
        assert AnalysisChoice(analysis=name, **way).resolve(KnownEngine(), FULL) == meant


@pytest.mark.parametrize(
    ("flags", "variables", "settings", "passed"),
    [
        ("--analysis fine", {}, 'evals = "embedded"', {"analysis": "fine"}),
        ("--analysis fine", {"NODES": "9"}, 'evals = "engine"', {"analysis": "fine"}),
        ("--analysis fine --nodes 9", {}, "", {"analysis": "fine", "nodes": 9}),
        ("--evals engine", {}, 'preset = "fine"', {"evals": "engine", "preset": "fine"}),
        ("--evals engine", {"NODES": "9"}, 'preset = "fine"', {"evals": "engine", "nodes": 9}),
        ("--evals embedded", {}, 'preset = "fine"', {"evals": "embedded"}),
        ("", {"LINES": "1", "MAIA": "1", "DEPTH": "3"}, "", {"depth": 3}),
    ],
)
def test_the_highest_ranking_way_is_passed_on(
    tmp_path, monkeypatch, flags, variables, settings, passed
):
    def grade(dumps, lake, _on_progress, **arguments):
        raise SystemExit({name: value for name, value in arguments.items() if value})

    monkeypatch.setattr(grading, "grade", grade)
    (tmp_path / "plymill.toml").write_text(settings)
    monkeypatch.chdir(tmp_path)
    variables = {f"PLYMILL_{name}": value for name, value in variables.items()}
    done = CliRunner().invoke(root, f"grade a.pgn --lake lake {flags}", env=variables)
    assert done.exception.code == passed


def test_an_empty_list_of_dumps_does_not_mean_the_whole_lake(tmp_path):
    grade_embedded(dump(tmp_path / "a.pgn", [1]), tmp_path / "lake")
    for nothing in ([], tmp_path.glob("typo*")):
        with pytest.raises(plymill.UsageError, match="empty"):
            plymill.grade(nothing, tmp_path / "lake", lines=True)


def test_type_checkers_know_every_keyword_of_the_function():
    flags = {flag.name for flag in command.params} - {"dumps", "lake", "dry_run", "as_json"}
    flags -= {"settings", "log_format"}  # which every command has
    assert flags == set(GradeKeywords.__annotations__) - {"_on_progress"}


def test_a_seed_without_a_sample_is_refused(tmp_path):
    with pytest.raises(plymill.UsageError, match="--sample"):
        plymill.grade("a.pgn", tmp_path, seed=3)


@pytest.mark.parametrize(
    ("wrong", "cure"),
    [
        ({"speed": "blitz"}, "Did you mean `speeds`"),
        ({"speeds": ["blitz", "blits"]}, "Choose from ultrabullet, bullet, blitz"),
        ({"evals": "embeded"}, "Choose from engine, embedded"),
        ({"since": "March"}, "Write YYYY-MM-DD"),
    ],
)
def test_a_wrong_keyword_is_told_the_right_one(tmp_path, wrong, cure):
    with pytest.raises(plymill.UsageError, match=cure):
        plymill.grade("a.pgn", tmp_path, **wrong)


def test_the_function_takes_a_month_or_a_year_as_the_flags_do():
    filters = make_filters({"since": 2023, "until": "2024-02"})
    assert (str(filters.since), str(filters.until)) == ("2023-01-01", "2024-02-29")
