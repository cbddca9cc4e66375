"""Writing PGN for games that come in another format."""

from collections.abc import Mapping

from plymill.pipeline.pgn.game import UNREADABLE_TAG
from plymill.pipeline.pgn.tags import read_tags

EXCERPT_LENGTH = 2000  # of a record that is not a game
# It has an eval so that `--evals embedded` rejects it too, instead of filtering it out.
STAND_IN_MOVETEXT = "{ [%eval 0] } *"
_DETAIL_CHARACTERS = 200


def tag_lines(tags: Mapping[str, object]) -> str:
    """A line for each tag that has a value."""
    texts = (
        (name, f"{value:g}" if isinstance(value, float) else str(value))
        for name, value in tags.items()
        if value is not None
    )
    return "".join(f'[{name} "{_escaped(text)}"]\n' for name, text in texts)


def _escaped(value: str) -> str:
    one_line = value.replace("\r", " ").replace("\n", " ")
    return one_line.replace("\\", "\\\\").replace('"', '\\"')


def with_tags(pgn: str, more: Mapping[str, object]) -> str:
    """The game with those of the tags in `more` that it lacks."""
    tags = read_tags(pgn := pgn.strip())
    lacking = {name: value for name, value in more.items() if name.lower() not in tags.values}
    head = f"{pgn[: tags.end]}\n" if tags.end else '[Event "?"]\n'
    return f"{head}{tag_lines(lacking)}\n{pgn[tags.end :].strip()}"


def stand_in(detail: str, tags: Mapping[str, object]) -> str:
    """A game that is rejected as `bad_record`, in place of a record that is not a game."""
    marked = {"Event": "?", UNREADABLE_TAG: detail[:_DETAIL_CHARACTERS], **tags}
    return f"{tag_lines(marked)}\n{STAND_IN_MOVETEXT}"
