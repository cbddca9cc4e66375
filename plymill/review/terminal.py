"""A review in the terminal."""

import io
import math
from collections.abc import Iterator, Sequence

from rich import box
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from plymill.base.plaintext import printable
from plymill.review.lines import cause_lines
from plymill.review.review import COLORS, LOOKS, Move, Review
from plymill.review.wording import (
    CAUSES_ADVICE,
    loss_text,
    move_verdict,
    percent,
    points_text,
    sides_text,
    tags_text,
)
from plymill.schemas.method import ERROR_LABELS

_WIDTH = 100
_GRAPH_ROWS = 9
_BLOCKS = " ▁▂▃▄▅▆▇█"
_AXIS_WIDTH = 6


def review_text(review: Review, *, on_terminal: bool = False) -> str:
    """Write a review for the terminal.

    `on_terminal` adds colour, and fits the text to the window.
    """
    width = min(Console().width, _WIDTH) if on_terminal else _WIDTH
    buffer = io.StringIO()
    # Without markup and emoji codes, a player's name is always shown as it is.
    console = Console(
        file=buffer,
        width=width,
        force_terminal=on_terminal,
        force_jupyter=False,  # or in a notebook, rich would display the text and return none
        markup=False,
        emoji=False,
        highlight=False,
    )
    for section in _sections(review, width):
        console.print(section, crop=False)
        console.print()
    return "".join(f"{line.rstrip()}\n" for line in buffer.getvalue().splitlines()[:-1])


def _sections(review: Review, width: int) -> Iterator[RenderableType]:
    yield _heading(review)
    tables = [_scores(review), *([_labels(review), _phases(review)] if review.has_labels else [])]
    yield Columns(tables, padding=(1, 4))
    if any(move.white_win_percent is not None for move in review.moves):
        yield _titled("White's win percent", _graph(review.moves, max(width - _AXIS_WIDTH, 10)))
    yield _titled(f"Moves, as {review.method} judges them", _score_sheet(review.moves))
    moments = [
        Text.assemble(_marked(move, numbered=True), "  ", move_verdict(move))
        for move in review.critical_moments
    ]
    yield _titled("Critical moments", Text("\n").join(moments) or Text("None."))
    if review.noted_moves:
        yield _noted(review.noted_moves)
    if explained := [move for move in review.moves if move.reason]:
        yield Group(Text("Why the errors were wrong", "bold"), _causes(explained))
    if review.causes_command:
        yield Text(f"{CAUSES_ADVICE}\n{review.causes_command}", no_wrap=True, overflow="ignore")


def _titled(title: str, body: Text) -> Text:
    return Text.assemble((title, "bold"), "\n", body)


def _heading(review: Review) -> Text:
    game = review.game
    white, black = (
        " ".join(filter(None, (game.title(color), game.name(color))))
        + (f" ({game.rating(color)})" if game.rating(color) else "")
        for color in COLORS
    )
    return Text.assemble(
        (printable(f"{white} – {black}  {game.result or '*'}"), "bold"),
        "\n",
        printable(" · ".join(game.heading_facts())),
        "\n",
        (printable(f"{game.url or game.game_id} · {game.analysis}"), "dim"),
    )


def _table(first: str, *others: str) -> Table:
    table = Table(first, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for name in others:
        table.add_column(name, justify="right")
    return table


def _scores(review: Review) -> Table:
    table = _table("Score", "White", "Black")
    for score in review.scores:
        cells = f"{score.method} {score.measure_name}", *sides_text(score)
        table.add_row(*cells, style="bold" if score.method == review.method else None)
    return table


def _labels(review: Review) -> Table:
    table = _table("Label", "White", "Black")
    for label, white, black in review.label_counts():
        table.add_row(Text(label, LOOKS[label].colour), str(white), str(black))
    return table


def _phases(review: Review) -> Table:
    marks = "".join(f"{LOOKS[label].mark:>3}" for label in ERROR_LABELS)
    table = _table("Errors by phase", f"White\n{marks}", f"Black\n{marks}")
    for phase, *sides in review.errors_by_phase():
        table.add_row(phase, *("".join(f"{n or '·':>3}" for n in counts) for counts in sides))
    return table


def _graph(moves: Sequence[Move], width: int) -> Text:
    """Draw the win percent as a graph.

    White's share rises from the bottom. A long game has several plies to a column.
    """
    step, repeat = math.ceil(len(moves) / width), min(max(width // len(moves), 1), 3)
    groups = [moves[first : first + step] for first in range(0, len(moves), step)]
    worst = [max(group, key=lambda move: (move.is_error, move.win_loss or 0)) for group in groups]
    graph = Text(no_wrap=True)
    for row in reversed(range(_GRAPH_ROWS)):
        tick = {_GRAPH_ROWS - 1: "100 ┐", _GRAPH_ROWS // 2: "50 ┤", 0: "0 ┘"}.get(row, "│")
        graph.append(f"{tick:>{_AXIS_WIDTH - 1}} ", "dim")
        for move in worst:
            eighths = round((move.white_win_percent or 0) / 100 * 8 * _GRAPH_ROWS) - 8 * row
            unknown = move.white_win_percent is None and row == _GRAPH_ROWS // 2
            block = "·" if unknown else _BLOCKS[min(max(eighths, 0), 8)]
            graph.append(block * repeat, _colour(move) if move.is_error else None)
        graph.append("\n")
    numbers = ""
    for column, group in enumerate(groups):
        tens = [
            move.move_number
            for move in group
            if move.move_number % 10 == 0 and move.color == "white"
        ]
        if tens and len(numbers) < column * repeat:
            numbers = numbers.ljust(column * repeat) + str(tens[0])
    return graph.append(f"{'move':<{_AXIS_WIDTH}}{numbers}", "dim")


def _colour(move: Move) -> str:
    return LOOKS[move.label].colour if move.label else ""


def _marked(move: Move, *, numbered: bool) -> Text:
    style = f"bold {_colour(move)}" if move.is_error else _colour(move)
    return Text((move.numbered if numbered else move.san) + move.mark, style)


def _score_sheet(moves: Sequence[Move]) -> Text:
    words = [_marked(m, numbered=m.color == "white" or m.ply == 1) for m in moves]
    for word in words:
        word.plain = word.plain.replace(" ", "")  # so that a line never ends on a number
    return Text(" ").join(words) or Text("None.")


def _noted(moves: Sequence[Move]) -> Table:
    with_maia = any(move.answer and move.answer.maia_model for move in moves)
    table = _table("Errors", "eval", "loss", "skill")
    table.add_column("better" if any(move.better_san or move.answer for move in moves) else "")
    for name in ("findable", "tempting", "") if with_maia else ():
        table.add_column(name, justify="right" if name else "left")
    for move in moves:
        answer = move.answer
        lines = answer.lines if answer else ()
        better = [line.line_san.split()[0] for line in lines if line.is_acceptable]
        cells = [
            move.eval_text,
            loss_text(move),
            points_text(move.skill),
            "(good enough)" if move.is_cleared else ", ".join(better) or move.better_san,
        ]
        if answer and with_maia:
            chances = (answer.findability, answer.temptation)
            cells += ["" if chance is None else percent(chance) for chance in chances]
            cells.append(tags_text(move.maia_tags))
        table.add_row(_marked(move, numbered=True), *cells)
    return table


def _causes(moves: Sequence[Move]) -> Table:
    table = Table.grid(padding=(0, 2))
    for move in moves:
        if why := move.reason:
            lines = cause_lines(move.move_number, move.color, move.san, why)
            text = Text.assemble(f"It {why.explanation}.\n", ("\n".join(lines), "dim"))
            table.add_row(_marked(move, numbered=True), text)
    return table
