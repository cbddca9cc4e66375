"""A player's figures as text for a terminal, and as one HTML file that needs nothing else."""

import base64
from collections.abc import Sequence
from typing import Any

import chess
import chess.pgn
import chess.svg

from plymill.base.plaintext import counted, printable
from plymill.studies.player.figures import PlayerFigures
from plymill.studies.render.finding import Finding
from plymill.studies.render.numbers import Style
from plymill.studies.render.sections import Section
from plymill.studies.render.templates import render_page
from plymill.studies.render.text import heading
from plymill.studies.selection import sources
from plymill.studies.selection.provenance import Provenance

Row = dict[str, Any]

_RESULTS = {1: "won", 0.5: "drew", 0: "lost"}
_SKILL = Style(0, signed=True)
_PLAYED, _BETTER = "#c0392bcc", "#1e8449cc"


def introduction(player: PlayerFigures, provenance: Provenance) -> str:
    coverage = player.coverage
    days = dict.fromkeys(str(day) for day in (coverage.first_day, coverage.last_day) if day)
    played = f" ({' to '.join(days)})" if days else ""
    sentences = [f"{counted(coverage.games, 'game')}{played}, {sources.graded_how(provenance)}."]
    if player.tables["overall"].where(statistic="peer_mean"):
        sentences.append(
            "Peers are other players of the same site, speed and rating. Their figures come from "
            f"{counted(coverage.peer_games, 'performance')} in games without this player."
        )
    if (filters := sources.filters(provenance.filters)) != "none":
        sentences.append(f"Filters: {filters}.")
    if provenance.where:
        sentences.append(f"Only games where `{provenance.where}`.")
    return printable(" ".join(sentences))


def listed_lines(player: PlayerFigures) -> list[str]:
    """The games and the moves, for a terminal."""
    lines = []
    if games := player.games.to_pylist():
        lines += heading("Best and worst games, by skill and accuracy (--table games)")
        for game in games:
            skill = _SKILL.number(game["skill"])
            lines.append(f"{game['kind']:5}  {skill:>6}  {_outcome(game)}  {_address(game, 'url')}")
        lines.append("")
    if moves := player.moves.to_pylist():
        lines += heading("Costliest moves (--table moves)")
        for move in moves:
            rows = _board(move).unicode(empty_square="·", orientation=_mover(move)).splitlines()
            notes = [_numbered(move), *_notes(move), _address(move, "link")]
            notes += [""] * (len(rows) - len(notes))
            lines += [*(f"{row}    {note}" for row, note in zip(rows, notes, strict=True)), ""]
    return lines


def player_page(
    player: PlayerFigures,
    provenance: Provenance,
    findings: Sequence[Finding],
    caveats: Sequence[str],
    sections: Sequence[Section],
) -> str:
    return render_page(
        "player/page.html",
        name=printable(player.name),
        introduction=introduction(player, provenance),
        source=provenance,
        findings=findings,
        caveats=caveats,
        sections=[section for section in sections if section.grids],
        tested=len(player.tested),
        games=[
            game | {"outcome": _outcome(game), "skill": _SKILL.number(game["skill"])}
            for game in player.games.to_pylist()
        ],
        moves=[
            move | {"numbered": _numbered(move), "notes": _notes(move), "board": _image(move)}
            for move in player.moves.to_pylist()
        ],
    )


def _address(row: Row, key: str) -> str:
    return str(row[key] or row["game_id"])


def _against(row: Row) -> str:
    when = f", {row['date']}" if row["date"] else ""
    return printable(f"as {row['color'].capitalize()} against {row['opponent'] or 'unknown'}{when}")


def _outcome(game: Row) -> str:
    return f"{_RESULTS.get(game['score'], 'played')} {_against(game)}"


def _numbered(move: Row) -> str:
    return f"{move['move_number']}{'.' if move['color'] == 'white' else '...'} {move['san']}"


def _notes(move: Row) -> list[str]:
    before = move["win_percent_before"]
    notes = [f"The win percent fell from {before:.0f} to {before - move['win_loss']:.0f}."]
    if move["best_san"] and move["best_uci"] != move["uci"]:
        notes.append(f"{move['best_san']} was best.")
    if move["clock_before_seconds"] is not None:
        minutes, seconds = divmod(int(move["clock_before_seconds"]), 60)
        notes.append(f"The clock showed {minutes}:{seconds:02}.")
    return [*notes, f"Played {_against(move)}."]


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
