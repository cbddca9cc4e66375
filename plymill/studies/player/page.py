"""A player's figures as text for a terminal, and as one HTML file that needs nothing else."""

import base64
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import chess
import chess.pgn
import chess.svg

from plymill.base.plaintext import counted, printable
from plymill.review.wording import CAUSES_ADVICE
from plymill.studies.player import move_notes
from plymill.studies.player.caveats import own_causes_command, peer_match
from plymill.studies.player.figures import PlayerFigures
from plymill.studies.player.findings import Advice
from plymill.studies.player.lists import Row
from plymill.studies.render.finding import Finding
from plymill.studies.render.numbers import Style
from plymill.studies.render.sections import Section
from plymill.studies.render.templates import render_page
from plymill.studies.render.text import WIDTH, heading
from plymill.studies.selection import sources
from plymill.studies.selection.provenance import Provenance

_SKILL = Style(0, signed=True)
_PLAYED, _BETTER = "#c0392bcc", "#1e8449cc"
_BOARD_WIDTH = 19  # in a terminal, with the space after it


def introduction(figures: PlayerFigures, provenance: Provenance) -> str:
    coverage = figures.coverage
    dates = dict.fromkeys(filter(None, (coverage.first_date, coverage.last_date)))
    played = f" ({' to '.join(dates)})" if dates else ""
    sentences = [f"{counted(coverage.games, 'game')}{played}, {sources.graded_how(provenance)}."]
    if figures.tables["overall"].where(statistic="peer_mean"):
        results = " and results" if figures.comparability.is_self_selected else ""
        sentences.append(
            f"Peers are equally rated players of the same {peer_match(figures)}. Their figures "
            f"come from {counted(coverage.peer_games, 'performance')} in other games, and are "
            f"adjusted to this player's opponents{results}."
        )
    if (filters := sources.filters(provenance.filters)) != "none":
        sentences.append(f"Filters: {filters}.")
    if provenance.where:
        sentences.append(f"Only games where `{provenance.where}`.")
    return printable(" ".join(sentences))


def listed_lines(figures: PlayerFigures, provenance: Provenance) -> Iterator[str]:
    """Write the games and the moves for a terminal."""
    if games := figures.games.to_pylist():
        yield from heading("Best and worst games, by skill and accuracy (--table games)")
        for game in games:
            skill, outcome = _SKILL.number(game["skill"]), move_notes.outcome(game)
            yield f"{game['kind']:5}  {skill:>6}  {outcome}  {move_notes.address(game)}"
        yield ""
    if moves := figures.moves.to_pylist():
        yield from heading("Costliest moves (--table moves)")
        for move in moves:
            yield from _beside_its_board(move)
        if command := own_causes_command(figures, provenance):
            yield from (CAUSES_ADVICE, f"  {command}")


def _beside_its_board(move: Row) -> Iterator[str]:
    rows = _board(move).unicode(empty_square="·", orientation=_mover(move)).splitlines()
    notes = [move_notes.verdict(move), *move_notes.lines(move), move_notes.occasion(move)]
    wrapped = (line for note in notes for line in textwrap.wrap(note, WIDTH - _BOARD_WIDTH))
    beside = [move_notes.numbered(move), *wrapped, move_notes.address(move)]
    for row, note in zip_longest(rows, beside, fillvalue=""):
        yield row.ljust(_BOARD_WIDTH) + note
    yield ""


def player_page(
    figures: PlayerFigures,
    provenance: Provenance,
    advice: Sequence[Advice],
    summary: Sequence[Finding],
    caveats: Sequence[str],
    sections: Sequence[Section],
) -> str:
    return render_page(
        "player/page.html",
        name=printable(figures.player.name),
        introduction=introduction(figures, provenance),
        source=provenance,
        advice=advice,
        summary=summary,
        caveats=caveats,
        sections=[section for section in sections if section.grids],
        tested=len(figures.tested),
        games=figures.games.to_pylist(),
        moves=figures.moves.to_pylist(),
        causes_advice=CAUSES_ADVICE,
        causes_command=own_causes_command(figures, provenance),
        notes=move_notes,
        skill_text=_SKILL.number,
        board_image=_image,
    )


def _mover(move: Row) -> chess.Color:
    return bool(move["color"] == "white")


def _board(move: Row) -> chess.BaseBoard:
    return chess.BaseBoard(move["fen"].split()[0])


def _image(move: Row) -> str:
    colours = {move["best_uci"]: _BETTER, move["uci"]: _PLAYED}
    arrows = [
        chess.pgn.Arrow(chess.parse_square(uci[:2]), chess.parse_square(uci[2:4]), color=colour)
        for uci, colour in colours.items()
        if uci and uci != "0000"
    ]
    svg = chess.svg.board(_board(move), orientation=_mover(move), arrows=arrows)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
