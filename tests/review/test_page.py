# ruff: noqa: F811
import re
import zlib

import chess
import pytest

from plymill.review.page import review_page
from tests.harness.browser import DESKTOP, PHONE, chromium, visit
from tests.harness.dumps import dump, game, movetext
from tests.harness.inline import grade_embedded
from tests.maia.lakes import CHESS960, HOSTILE, SCHOLAR, SHILLING, built  # noqa: F401
from tests.review.reviews import reviewed

MOVES = ["e4", "e5", "Qh5", "Nc6", "Bc4", "Nf6", "Qxf7#"]

LONG, ODD, LONG_PLIES = "g0000000", "g0000001", 65

# The elements of which a reader cannot see all, because a box around them cuts them off.
CUT_OFF = """(elements) => elements.filter((element) => {
    const own = element.getBoundingClientRect();
    for (let box = element.parentElement; box; box = box.parentElement) {
        const {right, bottom} = box.getBoundingClientRect();
        const clips = getComputedStyle(box).overflow !== "visible" || box === document.body;
        if (clips && (own.right > right + 1 || own.bottom > bottom + 1)) return true;
    }
    return own.width === 0;
}).map((element) => element.textContent)"""
# Where the pieces are drawn, not where the script believes them to be.
DRAWN = """() => {
    const board = document.querySelector("#board").getBoundingClientRect();
    return [...document.querySelectorAll(".piece")].map((piece) => {
        const {left, top, width} = piece.getBoundingClientRect();
        const id = piece.querySelector("use").getAttribute("href");
        return [(left - board.left) / width, (top - board.top) / width, id];
    });
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def opened(browser, built, tmp_path):
    def open_page(game_id, *size, lake=built.layered, method="pawnbook", **options):
        file = tmp_path / "review.html"
        file.write_text(review_page(reviewed(lake, game_id, method)), "utf-8")
        return visit(browser, file, *size, reduced_motion="reduce", **options)

    return open_page


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    """A lake of a long game that is full of errors, and a short one with odd cases."""
    folder = tmp_path_factory.mktemp("annotated")
    odd = (
        "1. f3 { [%eval 0.15] [%best e2e4] } e5 { [%eval 0.15] } 2. a3 { [%eval -12] [%best e2e4] }"
        " a6 { [%eval -12] } 3. g4 { [%eval #-1] [%best g2g3] } h6 { [%eval -12] [%best d8h4] }"
    )
    games = [game(0, moves=movetext(7, plies=LONG_PLIES)), game(1, moves=odd)]
    grade_embedded(dump(folder / "games.pgn", games), folder / "lake")
    return folder / "lake"


def drawn(page):
    board = chess.BaseBoard.empty()
    for x, y, name in page.evaluate(DRAWN):
        color, kind = name[1:].split("-")
        piece = chess.Piece(chess.PIECE_NAMES.index(kind), color == "white")
        board.set_piece_at(chess.square(round(x), 7 - round(y)), piece)
    return board


def after(*sans):
    board = chess.Board()
    for san in sans:
        board.push_san(san)
    return chess.BaseBoard(board.board_fen())


def test_keys_the_graph_and_the_engines_lines_move_the_board(opened):
    with opened(SCHOLAR) as seen:
        page = seen.page
        for key, played in [
            *[("ArrowLeft", 0), ("ArrowRight", 1), ("ArrowRight", 2), ("End", 7)],
            *[("ArrowRight", 7), ("ArrowLeft", 6), ("Home", 0), ("ArrowRight", 1)],
        ]:
            page.keyboard.press(key)
            assert drawn(page) == after(*MOVES[:played]), key

        page.locator('.move[data-ply="4"]').click()
        page.keyboard.press("n")
        assert drawn(page) == after(*MOVES[:6])
        note = page.locator("#notes article:visible")
        assert "blunder" in note.inner_text() and "Maia 1200 finds" in note.inner_text()
        colour = "(badge) => getComputedStyle(badge).backgroundColor"
        assert page.locator("#board .badge").evaluate(colour) == "rgb(221, 112, 101)"  # dd7065

        line = note.locator(".line").first.locator("button")
        line.first.click()
        page.keyboard.press("ArrowRight")
        assert drawn(page) == after(*MOVES[:5], *line.all_inner_texts()[:2])
        page.keyboard.press("Escape")
        assert drawn(page) == after(*MOVES[:6])

        width = page.locator("#plot").bounding_box()["width"]
        page.locator("#plot").click(position={"x": width * 2 / 7, "y": 5})
        assert drawn(page) == after(*MOVES[:2])
        assert page.locator("#seat-black .clock").inner_text() == "1:02:59"

        page.keyboard.press("f")
        turned = after(*MOVES[:2]).transform(chess.flip_vertical).transform(chess.flip_horizontal)
        assert drawn(page) == turned
        assert seen.troubles == []


def test_on_a_phone_hostile_tags_stay_text_and_maias_tags_show(opened, built):
    with opened(SHILLING, PHONE) as seen:
        page = seen.page
        assert page.locator("h1 bdi").first.inner_text() == HOSTILE.replace("\x1b", r"\x1b")
        assert page.locator("img").count() == 0
        tags = [
            tag
            for move in reviewed(built.layered, SHILLING, "pawnbook").moves
            for tag in move.maia_tags
        ]
        words = {"engine_only": "hard to find", "common_trap": "common trap"}
        shown = page.locator("#errors .moment .tag").all_inner_texts()
        assert tags and shown == [words[tag] for tag in tags]
        page.locator("#forward").click()
        assert drawn(page) == after("e4")
        assert not seen.scrolls_sideways() and seen.troubles == []


def test_chess960_castling_lands_on_the_usual_squares(opened):
    with opened(CHESS960) as seen:
        seen.page.locator('.move[data-ply="3"]').click()
        assert drawn(seen.page).board_fen().endswith("/NBBQRRK1")
        assert seen.troubles == []


def current_ply(page):
    return int(page.locator(".move[aria-current]").get_attribute("data-ply"))


@pytest.mark.parametrize(("size", "by_touch"), [(DESKTOP, False), (PHONE, True)])
def test_every_marker_of_the_graph_opens_its_own_move(opened, annotated, size, by_touch):
    errors = [move.ply for move in reviewed(annotated, LONG, "lichess").moves if move.is_error]
    assert len(errors) >= 23
    with opened(LONG, size, lake=annotated, method="lichess", has_touch=by_touch) as seen:
        page, reached = seen.page, []
        page.locator("#graph").scroll_into_view_if_needed()
        for ply in errors:
            box = page.locator(f'.dot[data-ply="{ply}"]').bounding_box()
            assert min(box["width"], box["height"]) >= 24  # the least that WCAG allows
            # Nobody hits the very middle, or holds a mouse quite still.
            x, y = box["x"] + box["width"] / 2 + (-5, 5)[ply % 2], box["y"] + box["height"] / 2
            if by_touch:
                page.touchscreen.tap(x, y)
            else:
                page.mouse.move(x, y)
                page.mouse.down()
                page.mouse.move(x + 1, y)
                page.mouse.up()
            reached.append(current_ply(page))
        assert reached == errors
        assert not seen.scrolls_sideways() and seen.troubles == []


def arrows(page):
    """The square on which each arrow starts, and the one that it points to."""
    ends = "(line) => ['x1', 'y1', 'x2', 'y2'].map((end) => line[end].baseVal.value)"
    found = [line.evaluate(ends) for line in page.locator("#board .arrow line").all()]
    return [
        "".join(chess.square_name(chess.square(round(x), 7 - round(y))) for x, y in (a[:2], a[2:]))
        for a in found
    ]


def test_the_better_move_is_drawn_on_the_position_in_which_it_could_be_played(opened, annotated):
    with opened(ODD, lake=annotated, method="lichess") as seen:
        page, played = seen.page, ["f3", "e5", "a3", "a6", "g4"]
        page.locator('.move[data-ply="5"]').click()
        assert (drawn(page), arrows(page)) == (after(*played), [])
        page.get_by_role("button", name="Show g3").click()
        assert (drawn(page), arrows(page)) == (after(*played[:4]), ["g2g4", "g2g3"])
        page.keyboard.press("ArrowRight")
        assert (drawn(page), arrows(page)) == (after(*played[:4], "g3"), [])
        for key in ("Escape", "n", "b"):
            page.keyboard.press(key)
        assert (drawn(page), arrows(page)) == (after(*played), ["h7h6", "d8h4"])


def test_a_move_that_loses_no_points_is_described_without_contradiction(opened, annotated):
    with opened(ODD, lake=annotated, method="lichess") as seen:
        seen.page.keyboard.press("ArrowRight")
        note = seen.page.locator("#notes article:visible").inner_text()
        assert "It loses nothing." in note and "e4" not in note
        losses = seen.page.locator("#errors .loss").all_inner_texts()
        assert losses == ["−48.9", "allows mate", "misses mate"]


def test_a_printed_review_has_its_squares_and_every_move(opened, annotated):
    a4_without_margins = (688, 1017)
    with opened(LONG, a4_without_margins, lake=annotated, method="lichess") as seen:
        streams = re.findall(rb"stream\n(x.*?)\nendstream", seen.page.pdf(), re.DOTALL)
        drawing = b"".join(map(zlib.decompress, streams))
        assert b".6824 .5412 .4078 rg" in drawing  # the dark squares' #ae8a68, as a fill
        seen.page.emulate_media(media="print")
        assert seen.page.locator(".move").count() == LONG_PLIES
        assert seen.page.locator(".move, .moment, th, td").evaluate_all(CUT_OFF) == []
        assert not seen.page.locator("#controls").is_visible()


def test_on_a_phone_the_engines_lines_are_whole_and_a_button_leads_back(opened):
    with opened(SCHOLAR, PHONE, has_touch=True) as seen:
        page, back = seen.page, seen.page.get_by_role("button", name="Back to the game")
        page.locator('.move[data-ply="6"]').tap()
        steps = page.locator("#notes article:visible .line button")
        assert steps.count() > 16 and steps.evaluate_all(CUT_OFF) == []
        assert not back.is_visible()
        steps.last.tap()
        assert drawn(page) != after(*MOVES[:6])
        for shown in (back, page.locator("#board")):
            box = shown.bounding_box()
            assert 0 <= box["y"] <= PHONE[1] - box["height"]
        back.tap()
        assert drawn(page) == after(*MOVES[:6]) and not seen.scrolls_sideways()


def test_a_reload_keeps_the_move_the_line_and_the_side(opened):
    with opened(SCHOLAR) as seen:
        page = seen.page
        for keys in (["End", "ArrowLeft"], ["b", "ArrowRight"], ["f"]):
            for key in keys:
                page.keyboard.press(key)
            before = drawn(page)
            page.reload()
            assert drawn(page) == before != after()
        page.goto(page.url.partition("#")[0] + "#3&line=7&step=9")  # there is no such line
        page.wait_for_function("() => location.hash === '#3'")
        assert drawn(page) == after(*MOVES[:3]) and seen.troubles == []


def test_no_internal_word_reaches_the_reader(opened, annotated):
    with opened(SHILLING) as layered, opened(ODD, lake=annotated, method="mq") as plain:
        assert layered.page.locator(".moment .tag").count() > 0
        assert layered.internal_words() == plain.internal_words() == []
