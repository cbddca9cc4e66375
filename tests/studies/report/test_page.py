"""The report in a real browser."""

import re
from unittest import mock

import pytest

import plymill
from plymill.api.statistics import report
from plymill.studies.render.charts import Chart, Picture
from plymill.studies.render.numbers import Style
from tests.harness import league
from tests.harness.browser import PHONE, chromium, visit
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return league.season_lake(tmp_path_factory)


@pytest.fixture(scope="module")
def page(cli, lake, tmp_path_factory):
    file = tmp_path_factory.mktemp("report") / "report.html"
    cli("report", "--lake", lake, "--output", file)
    return file


def test_it_opens_with_a_few_sentences_and_each_distinct_metric_against_rating(browser, tmp_path):
    pairs = [(number % 50, (number % 50 + 1 + number // 50) % 50) for number in range(300)]
    games = [  # in two bands, so that each has enough players
        league.game(number, pair, WhiteElo=1375 + pair[0], BlackElo=1375 + pair[1])
        for number, pair in enumerate(pairs)
    ]
    league.grade(games, tmp_path)
    plymill.report(tmp_path / "lake", output=tmp_path / "report.html")
    with visit(browser, tmp_path / "report.html") as seen:
        assert len(re.findall(r"\.(?: |$)", seen.page.locator(".answer").inner_text())) == 4
        assert seen.page.locator("#answer figure h3").all_inner_texts() == [
            f"Mean {metric} by rating"
            for metric in (
                *("ACPL", "lichess accuracy", "chessblood accuracy"),
                *("pawnbook accuracy", "mq loss index", "skill"),
            )
        ]
        assert "gchess accuracy gives the same scores as lichess" in seen.page.content()
        assert "±" not in seen.page.locator("main").inner_text()


def test_it_lists_the_findings_and_draws_every_chart_offline(browser, page):
    with visit(browser, page) as seen:
        assert seen.page.locator("h2").all_inner_texts()[:2] == ["The metrics, ranked", "Findings"]
        assert seen.page.locator("#findings li strong").count() >= 9
        widths = seen.page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth)")
        assert len(widths) >= 15
        assert min(widths) > 300
        assert seen.page.locator("#errors_by_phase tbody th").all_inner_texts() == [
            *("opening", "middlegame", "endgame")
        ]
        link = seen.page.locator("#disputed_games a").first
        assert link.get_attribute("href") == f"https://lichess.org/{link.inner_text()}"
        assert not seen.troubles


def test_it_says_where_the_games_came_from(browser, page):
    with visit(browser, page) as seen:
        text = seen.page.locator("#provenance").inner_text()
    for fact in ("league.pgn", "Of 1,000 games read", f"plymill {plymill.__version__}", "Seed 0"):
        assert fact in text
    assert re.search(r"its commit \d+", text)


def test_its_reader_meets_no_internal_words(browser, page, sample_lake, tmp_path):
    plymill.report(sample_lake, output=tmp_path / "searched.html")
    for file, how in (
        (page, "the evals that came with them"),
        (tmp_path / "searched.html", "Stock"),
    ):
        with visit(browser, file) as seen:
            assert seen.internal_words() == []
            assert how in seen.page.locator("header").inner_text()
    with visit(browser, tmp_path / "searched.html") as seen:
        assert "--correct-with" in seen.page.locator("aside code").all_inner_texts()


def test_its_summary_names_the_best_metric_and_defines_skill(browser, page):
    with visit(browser, page) as seen:
        summary = seen.page.locator(".answer").inner_text()
        table = seen.page.locator("#tracking table").first
        names = table.locator("thead th").all_text_contents()
        cells = table.locator("tbody tr").first.locator("td").all_text_contents()
    explained = {name: cell.split()[0] for name, cell in zip(names[:-1], cells, strict=False)}
    best = max(explained, key=lambda name: float(explained[name].removesuffix("%")))
    assert f"{best} tracks rating best" in summary
    assert f"it explains {explained[best]} of" in summary
    assert "Skill is how much less a player's moves lose" in summary


def test_the_reliability_chart_table_and_sentence_give_one_figure(browser, lake, tmp_path):
    charts = []
    cells = mock.patch.object(Style, "cell", autospec=True, side_effect=Style.cell)
    drawing = mock.patch.object(Picture, "svg", property(lambda c: charts.append(c) or b""))
    with drawing, cells as cell_of:
        plymill.report(lake, output=tmp_path / "report.html")
    with visit(browser, tmp_path / "report.html") as seen:
        title = seen.page.locator("#reliability h3").first.text_content()
        cell = seen.page.locator("#reliability tbody td").first.text_content()
        findings = seen.page.locator("#findings").inner_text()
    [drawn] = (chart.series[""]["ACPL"].value for chart in charts if chart.title == title)
    assert cell.startswith(f"{drawn:.2f} ")
    assert f"correlate at {drawn:.2f} and" in findings
    in_tables = {call.args[1] for call in cell_of.call_args_list}
    for chart in (chart for chart in charts if isinstance(chart, Chart)):
        points = {point for series in chart.series.values() for point in series.values()}
        assert points <= in_tables, chart.title


def test_among_upsets_it_gives_the_favourites_score_in_place_of_two_tests(browser, page):
    with visit(browser, page) as seen:  # the league's results ignore its ratings
        findings = seen.page.locator("#findings").inner_text()
        section = seen.page.locator("#whose_play")
        captions = section.locator("caption").all_text_contents()
        assert "far from what their ratings predict" in section.locator(".note").first.inner_text()
    assert re.search(
        r"their favourites score (4|5)\d\.\d%, where their ratings predict 8", findings
    )
    assert "own share is" not in findings
    assert "picks the stronger of" not in findings
    assert captions == ["Results of uneven games", "Correlation of the two sides' scores"]


def test_it_fits_a_phone_with_everything_unfolded(browser, page):
    with visit(browser, page, PHONE) as seen:
        seen.page.eval_on_selector_all("details", "all => all.forEach(d => d.open = true)")
        assert not seen.scrolls_sideways()
        assert seen.page.locator("img").first.bounding_box()["width"] > 330


def test_print_shows_the_folded_tables_within_the_paper(browser, page):
    with visit(browser, page, (688, 1000)) as seen:  # A4 less its margins
        table = seen.page.locator("#tracking table").first
        assert not table.evaluate("t => t.checkVisibility()")
        seen.page.emulate_media(media="print")
        assert table.evaluate("t => t.checkVisibility()")
        assert not seen.scrolls_sideways()


def test_its_sql_runs_as_it_stands(browser, page, lake):
    with visit(browser, page) as seen:
        *sections, sample = seen.page.locator(".sql pre").all_text_contents()
    assert len(sections) == 15
    with plymill.connect(lake) as connection:
        answers = [connection.sql(sql).fetchall() for sql in (sample, *sections)]
    assert answers[0][0][:3] == (2000, league.PLAYERS, league.PLAYERS)
    assert sum(map(bool, answers)) == 14  # two end on 50 games at a speed, which nobody has


def test_hostile_names_and_addresses_stay_text(browser, tmp_path):
    games = [
        league.game(
            n,
            White=f"{league.HOSTILE}{n}",
            Black=f"{n}{league.HOSTILE}",
            site="javascript:alert(3)//",
        )
        for n in range(40)
    ]
    league.grade(games, tmp_path)
    file = tmp_path / "report.html"
    players = [game.white for game in games]  # they reach the page through the SQL too
    file.write_text(report(tmp_path / "lake", players=players), "utf-8")
    with visit(browser, file, PHONE) as seen:
        names = seen.page.locator("#disputed_games bdi").all_inner_texts()
        assert len(names) == 10
        assert all(league.HOSTILE in name for name in names)
        assert not seen.page.locator("script, img[src=x], #disputed_games a").count()
        assert not seen.troubles
        assert not seen.scrolls_sideways()


def test_a_tiny_lake_gets_an_honest_page(browser, sample_lake, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(report(sample_lake), "utf-8")
    with visit(browser, file) as seen:
        claims = seen.page.locator("#findings strong").all_inner_texts()
        assert len(claims) == 2
        assert all("too little data" in claim for claim in claims)
        assert not seen.page.locator("img, table").count()
        assert "Not drawn: “Mean ACPL by rating”" in seen.page.locator("#answer").inner_text()
        assert "Mistakes by time left. Not drawn" in seen.page.locator("#left_out").inner_text()
        assert "Stockfish" in seen.page.locator("#provenance").inner_text()


def test_a_report_is_not_written_under_the_name_of_a_pdf(cli, tmp_path):
    done = cli("report", "--lake", tmp_path, "--output", tmp_path / "x.pdf", expect=2)
    assert ".html" in done.stderr
    assert not (tmp_path / "x.pdf").exists()


@pytest.mark.slow
def test_copies_in_overlapping_dumps_are_not_counted_as_graded(tmp_path):
    dumps = [dump(tmp_path / "a.pgn", range(8)), dump(tmp_path / "b.pgn", range(5, 12))]
    grade_embedded(dumps, tmp_path / "lake")
    [run] = plymill.compare(tmp_path / "lake").provenance["runs"]
    assert (run["seen"], run["games"], run["copies"]) == (15, 12, 3)
    assert "12 are graded and 3 are copies" in report(tmp_path / "lake")
