"""An analysis that an earlier release began keeps its rows, and the same command continues it."""

import json
import logging
import shutil
from pathlib import Path

import pytest

import plymill
from plymill.workers.engine.identity import identify
from plymill.workers.engine.uci import Engine
from tests.harness.dumps import dump, game, globbed, movetext
from tests.harness.scripted_engine import other_engine
from tests.passes.shards import RELEASED_ANALYSES, classics, released, rows_digest

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def needs_stockfish_15(stockfish):
    with Engine(stockfish) as engine:
        if identify(engine) != released("15.1-bulk").engine:
            pytest.skip("the analyses were made with Stockfish 15.1")


def games(folder, *numbers):
    texts = [game(number, moves=movetext(number, plies=4)) for number in numbers]
    return dump(folder / f"{len(numbers)}.pgn", texts)


def begin(name, tmp_path):
    file = RELEASED_ANALYSES / f"{released(name).name}.json"
    return plymill.grade(games(tmp_path, 1), tmp_path / "lake", analysis=str(file), jobs=1).analysis


@pytest.mark.parametrize(
    ("name", "count", "rows"),
    [
        ("15.1-bulk", 14, "7cc0976c3e1b"),
        ("99-bulk", 4, "dc8503059234"),  # without a model
        ("15.1-quick", 1, "6cbadf2ce3c8"),
        ("15.1-standard", 1, "ef905e013ad3"),
        ("15.1-nodes-300", 1, "34c0b2a3fd85"),
        ("15.1-analyse-300", 1, "36bebd6edf43"),
    ],
)
def test_it_gives_the_rows_that_its_release_gave(tmp_path, stockfish, name, count, rows):
    if name.startswith("99"):
        stockfish = other_engine(tmp_path, stockfish, name="Stockfish 99")
    with Engine(stockfish) as engine:
        assert rows_digest(engine, released(name), classics(count)) == rows


@pytest.mark.parametrize(
    ("name", "search"),
    [
        ("15.1-bulk", {"preset": "bulk"}),
        ("15.1-standard", {}),
        ("15.1-quick", {"analysis": "quick"}),
        ("15.1-nodes-300", {"nodes": 300}),
        ("15.1-analyse-300", {"nodes": 300}),
    ],
)
def test_todays_command_continues_it_and_grades_nothing_again(tmp_path, stockfish, name, search):
    assert begin(name, tmp_path) == released(name).name
    summary = plymill.grade(
        games(tmp_path, 1, 2), tmp_path / "lake", jobs=1, engine=stockfish, **search
    )
    assert (summary.analysis, summary.graded) == (released(name).name, 1)


def test_a_night_continues_it(tmp_path, cli):
    name = begin("15.1-bulk", tmp_path)
    games(tmp_path / "drop", 1, 2)
    (tmp_path / "night.toml").write_text(
        'lake = "lake"\nsettle_seconds = 0\n[[source]]\nfolder = "drop"\n'
        '[[grade]]\npreset = "bulk"\n'
    )
    assert json.loads(cli("nightly", tmp_path / "night.toml", "--json").stdout)["graded"] == 1
    assert globbed(tmp_path / "lake", "games", "analysis") == [(name,)] * 2


def test_grade_says_how_to_move_on_to_todays_search(tmp_path, caplog):
    lake = shutil.copytree(Path(__file__).with_name("lake-1"), tmp_path / "lake")
    with caplog.at_level(logging.INFO):
        old = plymill.grade(games(tmp_path, 901), lake, nodes=300, jobs=1).analysis
    [advice] = (record.message for record in caplog.records if "--analysis" in record.message)
    name = advice.removesuffix(".").split()[-1]
    new = plymill.grade(games(tmp_path, 901), lake, nodes=300, analysis=name, jobs=1)
    assert (old, new.analysis, new.graded) == (released("15.1-nodes-300").name, name, 1)


@pytest.mark.parametrize(
    ("before", "after"), [('"nodes": 300', '"nodes": 301'), ("15.1-nodes", "15.1-../nodes")]
)
def test_an_edited_file_of_an_analysis_is_refused(tmp_path, before, after):
    [file] = RELEASED_ANALYSES.glob("*-nodes-300-*")
    (tmp_path / "a.json").write_text(file.read_text().replace(before, after))
    with pytest.raises(plymill.UsageError, match="has been edited"):
        plymill.grade(games(tmp_path, 1), tmp_path / "lake", analysis=str(tmp_path / "a.json"))
    assert not (tmp_path / "lake").exists()
