"""What a notebook shows of each function's result, through `_repr_html_` and `repr`."""

import builtins
import pickle
import subprocess
import sys
from unittest import mock

import pytest
from bs4 import BeautifulSoup

import plymill
from plymill.base.notebook import Page
from plymill.schemas.summaries import FitSummary, HeldOutError
from tests.harness import league
from tests.harness.browser import chromium, visit
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded

HOSTILE = league.HOSTILE
GAME = "s0000000"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks")
    games = [league.game(0, (0, 1)), *map(league.game, range(1, 120))]
    file = dump(folder / "games.pgn", [each.text for each in games])
    return grade_embedded(file, folder / "lake")


@pytest.fixture(scope="module")
def review(graded):
    return plymill.game(graded.lake, GAME)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def shown(result):
    """The output's HTML, which must bring no styles or scripts into the notebook."""
    output = BeautifulSoup(result._repr_html_(), "html.parser")
    # Not `select`, whose parser fails on the Python 3.11.2 of Debian 12.
    assert not output.find_all(["style", "script", "link", "meta"]) + output.find_all(onerror=True)
    return output


def rows(element):
    return [
        [cell.get_text().strip() for cell in row.find_all(["th", "td"])]
        for row in element.find_all("tr")
    ]


def test_a_summary_shows_its_fields_except_empty_ones(graded):
    fields = dict(rows(shown(graded)))
    assert (fields["graded"], fields["rejected"], fields["state"]) == ("120", "0", "complete")
    assert "problems" not in fields


def test_records_in_a_summary_get_a_table_in_which_names_stay_text():
    errors = (HeldOutError(HOSTILE, 0.25, 180.5), HeldOutError("acpl", None, 200.0))
    output = shown(FitSummary("$mine$\u202e", 40, errors))
    fields, listed = map(
        rows, output.find(class_="tex2jax_ignore mathjax_ignore").find_all("table")
    )
    assert ["method", "$mine$\\u202e"] in fields
    assert listed == [
        ["metric", "r2", "mean_error"],
        [HOSTILE, "0.25", "180.5"],
        ["acpl", "NULL", "200.0"],
    ]


def test_a_page_is_still_its_text():
    text = '<html><head></head><body><a href="https://example.org">&amp;</a></body></html>'
    page = Page(text)
    assert isinstance(page, str)
    assert page == f"{page}" == pickle.loads(pickle.dumps(page)) == text
    assert repr(page) == "<HTML page of 78 characters>"
    link = BeautifulSoup(shown(page).iframe["srcdoc"], "html.parser").a
    assert (link["target"], link.text) == ("_blank", "&")


@pytest.mark.slow
def test_an_estimate_shows_its_findings_table_and_chart(graded):
    results = plymill.estimate(graded.lake, "acpl", by="if(color = 'white', '<i>$w$', 'b')")
    output = shown(pickle.loads(pickle.dumps(results)))
    assert [" ".join(each.text.split()) for each in output.ul("li")] == list(results.findings)
    assert {row[0] for row in rows(output.tbody)} == {"<i>$w$", "b"}
    assert not output.i
    assert output.img["src"].startswith("data:image/svg+xml")
    assert repr(results).endswith("tables: estimate>")


@pytest.mark.slow
def test_a_comparison_shows_its_caveats_and_names_its_tables(graded):
    with league.two_methods():
        results = plymill.compare(graded.lake)
    output = shown(pickle.loads(pickle.dumps(results)))
    assert len(output("ul")[1]("li")) == len(results.caveats)
    named = {
        summary.code.text.split('"')[1] for summary in output.find_all("summary") if summary.code
    }
    assert {"disputed_games"} < named <= set(results.tables)
    assert len(repr(results)) < 300


@pytest.mark.slow
def test_a_review_prints_as_text_and_has_a_short_repr(review):
    plies = len(league.game(0, (0, 1)).evals)
    assert (
        repr(review) == f"<Review of {GAME} by lichess: {HOSTILE} against Player1, {plies} plies>"
    )
    # rich knows a notebook by the name of this class.
    with mock.patch.object(
        builtins, "get_ipython", type("ZMQInteractiveShell", (), {}), create=True
    ):
        assert "Player1" in str(review)


def test_pages_work_in_a_notebook_and_leave_it_alone(graded, review, browser, tmp_path):
    file = tmp_path / "notebook.html"
    player = plymill.player(graded.lake, HOSTILE)
    file.write_text(f"<meta charset=utf-8>{shown(review)}{shown(player)}", "utf-8")
    with visit(browser, file, reduced_motion="reduce") as seen:
        board, profile = (seen.page.frame_locator("iframe").nth(n) for n in (0, 1))
        board.locator("#forward").click()
        seen.page.keyboard.press("ArrowRight")
        board.locator('.piece[data-square="e5"]').wait_for(timeout=5000)
        assert board.locator("#seat-white .name").text_content() == HOSTILE
        assert board.locator("body").evaluate("() => origin") == "null"

        profile.get_by_role("link", name="Costliest moves").click()
        profile.locator("#moves:target").wait_for(timeout=5000)
        assert profile.locator("h1").text_content() == HOSTILE

        assert seen.page.evaluate("getComputedStyle(document.body).maxWidth") == "none"
        assert seen.troubles == []


def test_duckdb_draws_no_progress_bar_at_a_python_prompt():
    """DuckDB turns the bar on when the main module has no file, as under `python -c`."""
    code = (
        "from plymill.base.database import open_database\n"
        "setting = open_database().sql(\"SELECT current_setting('enable_progress_bar')\")\n"
        "print(setting.fetchall()[0][0])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
