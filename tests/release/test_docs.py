"""The commands and code that the docs show work, on short games."""

import datetime
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import click
import pytest

from plymill.cli.main import plymill as root
from plymill.nightly.config import read_config
from tests.harness.dumps import dump, game, globbed, movetext
from tests.harness.inline import grade_embedded

ROOT = Path(__file__).parent.parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
CONTRIBUTING = ROOT / "CONTRIBUTING.md"  # its Python is parts of modules
TUTORIAL = ROOT / "docs/tutorial.md"
STUDIES_GUIDE, EXAMPLE_STUDY = ROOT / "docs/guides/studies.md", ROOT / "docs/study.md"
DATA_FRAMES = ROOT / "docs/guides/data-frames.md"
OPERATIONS = ROOT / "docs/guides/backups-and-privacy.md"
TOURNAMENTS = ROOT / "docs/guides/tournaments.md"
# These pages need more than a few games, other libraries or a shell.
OWN_TESTS = (TUTORIAL, STUDIES_GUIDE, EXAMPLE_STUDY, DATA_FRAMES, OPERATIONS, TOURNAMENTS)
# The safe path keeps the README's folder `plymill` from hiding the package from `python -m`.
SETTINGS = {"PLYMILL_LAKE": "lake", "PLYMILL_JOBS": "1", "PYTHONSAFEPATH": "1"}
# A study says this only if it has enough games for a corrected figure.
CORRECTED_ACPL = r"The correction moved ACPL from −?\d[\d.%]* to −?\d"
GAMES = [game(number, moves=movetext(number, plies=4)) for number in (1, 2)]
# Some published metrics take only level positions from move 12 on.
LEVEL_GAME = (
    "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 7. Bb3 d6 8. c3 O-O 9. h3 Nb8 "
    "10. d4 Nbd7 11. Nbd2 Bb7 12. Bc2 Re8 13. Nf1 Bf8"
)
SCHOLARS_MATE = "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7#"
# These need a network, a broker, weights, a model or a real month. Their own tests run them.
ONLY_PARSED = {"weights", "worker", "--maia", "drills", "book", "install", "tune", "--model"}
ONLY_PARSED |= {"rapid.toml", "2021-22_rapid_evals.pgn.zst"}


def games_of_strangers(count):
    """Short games in which nobody plays twice, so that a few of them give an interval."""
    return [
        game(
            n,
            moves=movetext(n, plies=4),
            White=f"white{n}",
            Black=f"black{n}",
            Result="1-0",
            BlackElo=1700,
        )
        for n in range(count)
    ]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    text = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ")
    lines = re.findall(r"^(?:\$ )?plymill (.*)", text, re.MULTILINE)
    return [shlex.split(with_examples(line), comments=True) for line in lines]


def with_examples(line):
    return re.sub(r" NAME(?!\S)", " white1", line.replace(" ID ", " g0000001 "))


@pytest.fixture(scope="module")
def area(cli, stockfish, tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    games = dump(folder / "games.pgn", [*GAMES, game(3, moves=LEVEL_GAME)])
    cli("grade", games, "--lake", folder / "lake", "--preset", "bulk")
    return folder


def write_settings_files(page, folder):
    for block in blocks(page, "toml"):
        if named := re.match(r"# (\w+\.toml)\b", block):
            (folder / named[1]).write_text(block)


def write_dumps(words, games, folder):
    for word in words if words[0] != "export" else ():
        if word.endswith((".pgn", ".pgn.zst")):
            dump(folder / word, games)


def parse(words):
    """Check a command's flags and their values, without running it."""
    context, (name, *rest) = click.Context(root), words
    command = root.commands[name]
    if isinstance(command, click.Group):
        command, rest = command.commands[rest[0]], rest[1:]
    with mock.patch.dict(os.environ, SETTINGS | {"PLYMILL_BROKER": "redis://localhost"}):
        command.make_context(name, rest, context)


@pytest.mark.parametrize(
    "line", ["tune games.pgn --limit banana --output new.json", "engine instal", "worker --job 1"]
)
def test_a_command_that_is_only_parsed_must_have_valid_values(line):
    with pytest.raises((click.UsageError, KeyError), match=r"banana|instal|--job"):
        parse(line.split())


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if p not in OWN_TESTS and (commands(p) or blocks(p, "python"))],
    ids=lambda page: page.name,
)
def test_the_page_shows_commands_that_work(page, area, cli, tmp_path):
    folder = shutil.copytree(area, tmp_path / "area")
    write_settings_files(page, folder)
    for words in commands(page):
        write_dumps(words, GAMES, folder)
        if ONLY_PARSED.isdisjoint(words):
            cli(*words, cwd=folder, env=SETTINGS)
        else:
            parse(words)
    for code in blocks(page, "python") if page != CONTRIBUTING else ():
        subprocess.run([sys.executable, "-c", f"import plymill\n{code}"], cwd=folder, check=True)


def run_study(page, games, cli, folder, run=None):
    """Run a page's commands. Returns the output of those that have `--correct-with`."""
    write_settings_files(page, folder)
    corrected = []
    for words in commands(page):
        if "titles" in words:
            parse(words)  # the guide to tournaments has its own test
            continue
        write_dumps(words, games, folder)
        words = [run if word == "RUN" else word for word in words]
        if "--sample-games" in words:  # the deep search is slow, and 40 games give figures
            words[words.index("--sample-games") + 1] = "40"
        output = cli(*words, cwd=folder, env=SETTINGS).stdout
        if words[0] == "grade" and "--causes" not in words:
            run = re.match(r"Run (\w{12}) ", output)[1]
        if "--correct-with" in words:
            corrected.append(" ".join(output.split()))
    return corrected


def test_the_guide_to_studies_gives_a_corrected_report_and_a_plan(area, cli, tmp_path):
    folder = shutil.copytree(area, tmp_path / "area")
    # The guide continues with the sample that the guide to sampling grades. It takes 5% of it.
    [grade_sample] = commands(ROOT / "docs/guides/sampling.md")
    write_dumps(grade_sample, games_of_strangers(550), folder)
    summary = json.loads(cli(*grade_sample, "--json", cwd=folder, env=SETTINGS).stdout)

    _, plan = run_study(STUDIES_GUIDE, GAMES, cli, folder, run=summary["run"])

    bundle = folder / "for-the-referee"
    assert re.search(CORRECTED_ACPL, (bundle / "report.html").read_text())
    provenance = json.loads((bundle / "provenance.json").read_text())
    assert provenance["games"] == 550
    assert 20 <= provenance["correction"]["games"] <= 60
    assert re.search(r"\d games .*for (100|99)\.\d+ core-hours", plan), plan


def test_the_example_study_gives_corrected_figures(cli, stockfish, tmp_path):
    longer = [
        game(100 + number, moves=moves, White=f"early{number}", Black=f"late{number}")
        for number, moves in enumerate([LEVEL_GAME, SCHOLARS_MATE] * 2)
    ]
    [output] = run_study(EXAMPLE_STUDY, [*games_of_strangers(36), *longer], cli, tmp_path)
    assert re.search(CORRECTED_ACPL, output), output
    assert "acpl_undecided" in output and "guid_bratko" in output
    assert "allows_mate" in (tmp_path / "causes.svg").read_text()


@pytest.fixture
def checkout(stockfish, tmp_path):
    """What `make demo` needs, with this environment in place of the one that it would install."""
    (tmp_path / "ops").mkdir()
    for name in ("Makefile", "ops/demo.sh", "ops/demo.sql"):
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "ops/setup.sh").touch()
    (tmp_path / ".venv").symlink_to(sys.prefix)
    dump(tmp_path / "plymill/classics.pgn", GAMES)
    return tmp_path


@pytest.mark.slow
def test_the_tutorial_leads_from_a_dump_to_a_corrected_report(checkout):
    [download] = re.findall(r"https://database\.lichess\.org/\S+/([^/)]+)\)", TUTORIAL.read_text())
    dump(checkout / download, games_of_strangers(50))

    def shell(script):
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=checkout,
            env=os.environ | {"PLYMILL_JOBS": "1"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    install, grade, query, regrade, report, question, metric = blocks(TUTORIAL, "sh")
    assert "2 graded" in shell(install)
    # Each block gets a new shell, which needs the environment again.
    [activate] = re.findall(r"^source .*\n", install, re.MULTILINE)
    run = re.match(r"Run (\w{12}) ", shell(activate + grade))[1]
    # Every White rating in these games is from 1400 to 1599.
    assert re.search(r"^ *1400 +50 ", shell(activate + query), re.MULTILINE)
    assert "50 graded" in shell(activate + regrade)
    shell(activate + report)
    page = (checkout / "report.html").read_text()
    assert run in page
    assert "<h3>Mean ACPL by rating</h3>" in page
    assert "corrected with a deeper analysis" in page
    assert re.search(CORRECTED_ACPL, page)
    assert re.search(r"<h\d[^>]*>Keep in mind<.*<h\d[^>]*>Findings<", page, re.DOTALL)
    assert "The correction moved it from" in shell(activate + question)
    shell(activate + metric)
    page = (checkout / "report.html").read_text()
    assert re.search(r'id="ranking".*?<th scope="row"[^>]*>slips .*id="answer"', page, re.DOTALL)


@pytest.mark.slow
def test_the_guide_to_backups_restores_deletes_and_expires(tmp_path):
    today = f"{datetime.date.today():%Y.%m.%d}"
    games = [
        game(1, date=today),
        game(2, date=today),
        game(3, date="2018.01.01"),
        game(4, date="2021.01.01"),
    ]
    os.utime(file := dump(tmp_path / "dumps/games.pgn", games), (1e9, 1e9))
    grade_embedded(file, tmp_path / "lake")
    write_settings_files(OPERATIONS, tmp_path)
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    nights, *steps = blocks(OPERATIONS, "sh")

    def run(script):
        command = ["bash", "-ec", with_examples(script.replace("NAME\n", "NAME \n"))]
        output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | path, text=True)
        return output, [int(id_[1:]) for (id_,) in globbed(tmp_path / "lake", "games", "game_id")]

    *copying, deleted, lifted, expired, after_a_night = (run(step)[1] for step in steps)
    assert copying == [[1, 2, 3, 4]] * 3
    assert (deleted, lifted, expired, after_a_night) == ([2, 3, 4], [2, 3, 4], [2, 4], [1, 2])
    assert re.search(r"done +1 +1 ", run(nights)[0])


def test_no_command_hides_from_that_test_in_another_kind_of_block():
    for page in PAGES:
        rest = re.sub(r"^```(sh|console)\n.*?^```", "", page.read_text(), flags=re.S | re.M)
        assert not re.findall(
            rf"^ *(?:\$ )?plymill (?:{'|'.join(root.commands)}) +[-\w]*[-.]", rest, re.M
        ), page


def test_the_nightly_file_of_the_docs_is_accepted(tmp_path):
    [text] = blocks(ROOT / "docs/guides/nightly.md", "toml")
    (tmp_path / "nightly.toml").write_text(text)
    assert len(read_config(tmp_path / "nightly.toml", {}).gradings()) == 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{path}#{anchor}"
