# ruff: noqa: F811
import chess
import pytest

from plymill.pipeline.review.page import review_page
from tests.harness.browser import PHONE, chromium, visit
from tests.maia.lakes import CHESS960, HOSTILE, SCHOLAR, SHILLING, built  # noqa: F401
from tests.review.reviews import reviewed

MOVES = ["e4", "e5", "Qh5", "Nc6", "Bc4", "Nf6", "Qxf7#"]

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
    def open_page(game_id, *size):
        file = tmp_path / "review.html"
        file.write_text(review_page(reviewed(built.layered, game_id, "pawnbook")), "utf-8")
        return visit(browser, file, *size, reduced_motion="reduce")

    return open_page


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
        assert tags and page.locator("#errors .moment .tag").all_inner_texts() == tags
        page.locator("#forward").click()
        assert drawn(page) == after("e4")
        assert not seen.scrolls_sideways() and seen.troubles == []


def test_chess960_castling_lands_on_the_usual_squares(opened):
    with opened(CHESS960) as seen:
        seen.page.locator('.move[data-ply="3"]').click()
        assert drawn(seen.page).board_fen().endswith("/NBBQRRK1")
        assert seen.troubles == []
