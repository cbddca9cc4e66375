"""The words about one of a player's games or moves, which are rows from lists.py."""

from plymill.base.plaintext import printable
from plymill.review.lines import cause_lines
from plymill.review.review import Why
from plymill.studies.player.lists import Row

_RESULTS = {1: "Won", 0.5: "Drew", 0: "Lost"}


def address(row: Row) -> str:
    return printable(row.get("link") or row["url"] or row["game_id"])


def outcome(game: Row) -> str:
    return f"{_RESULTS.get(game['score'], 'Played')} {_against(game)}"


def numbered(move: Row) -> str:
    return f"{move['move_number']}{'.' if move['color'] == 'white' else '...'} {move['san']}"


def verdict(move: Row) -> str:
    """Say what the move does and what was better, as far as that is known."""
    before = move["win_percent_before"]
    fall = f"the win percent falls from {before:.0f} to {before - move['win_loss']:.0f}."
    harm = f"It {move['explanation']}, and {fall}" if move["explanation"] else fall.capitalize()
    if move["is_cleared"]:
        return f"{harm} But a deeper search finds the move good enough."
    is_known = move["best_san"] and move["best_uci"] != move["uci"]
    return f"{harm} {move['best_san']} was better." if is_known else harm


def lines(move: Row) -> list[str]:
    """Write the line after the move and the better line, each with its name."""
    why = Why(move["cause"], (), move["explanation"], move["refutation"], move["best_line"])
    return cause_lines(move["move_number"], move["color"], move["san"], why)


def occasion(move: Row) -> str:
    if (left := move["clock_before_seconds"]) is None:
        return f"Played {_against(move)}."
    minutes, seconds = divmod(int(left), 60)
    return f"Played {_against(move)}, with {minutes}:{seconds:02} on the clock."


def _against(row: Row) -> str:
    when = row["date"] or row["year"]
    opponent = row["opponent"] or "unknown"
    return printable(f"as {row['color'].capitalize()} against {opponent}{f', {when}' * bool(when)}")
