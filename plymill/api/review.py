"""`plymill game` and `plymill drills`."""

import dataclasses
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Unpack

import duckdb
import pyarrow as pa

from plymill.api.declared_keywords import DrillKeywords, GameKeywords
from plymill.api.keywords import Names, listed, read_options, takes
from plymill.api.querying import connected, open_scope, retried_if_stale, sole_analysis
from plymill.base.assets import read_asset
from plymill.base.errors import PlymillError, UsageError
from plymill.base.outputs import check_output, write_output
from plymill.base.plaintext import printable
from plymill.base.sqltext import quoted
from plymill.base.userpath import user_path
from plymill.pipeline.grading.catalog import choose_method
from plymill.pipeline.lake.layers import current_layers
from plymill.pipeline.lake.store import Location
from plymill.pipeline.pgn.sites import id_in_address
from plymill.pipeline.query.connection import move_connection
from plymill.pipeline.query.fitted import misuses
from plymill.pipeline.query.scope import Scope
from plymill.review.options import DrillOptions, GameOptions
from plymill.review.page import review_page
from plymill.review.pgn import annotated_pgn
from plymill.review.reading import analyses_with, days_of, read_review
from plymill.review.review import Review
from plymill.schemas.layers import MaiaSettings
from plymill.schemas.method import Method

REVIEW_FORMATS = {"pgn": annotated_pgn, "html": review_page}
_STREAM_ROWS = 10_000

_log = logging.getLogger(__name__)


@retried_if_stale
@takes(GameOptions)
def game(
    lake: Location,
    game_id: str,
    analysis: Names = None,
    *,
    output: Location | None = None,
    **keywords: Unpack[GameKeywords],
) -> Review:
    """One game's scores and graded moves, with the keys of `plymill game --format json`.

    `game_id` may also be the game's address. `analysis` is needed only if several have the game.
    `output` is a file for the review, whose name ends in .html or .pgn.
    """
    file = user_path(output) if output else None
    if file and file.suffix[1:].lower() not in REVIEW_FORMATS:
        raise UsageError(f"`output` must end in .html or .pgn, not {printable(file.name)}.")
    if file:
        check_output(file, "game")
    options = read_options(GameOptions, keywords, analysis=analysis)
    scope = open_scope(lake, options.scope)
    chosen = choose_method(options.method, scope.methods)
    review = _review(scope, printable(game_id.strip()), chosen, is_narrowed=bool(analysis))
    if file:
        write_output(file, "game", REVIEW_FORMATS[file.suffix[1:].lower()](review).encode())
    return review


def _read_by_review() -> str:
    """Return SQL that names every view and macro that a review reads."""
    files = (read_asset(f"review/{name}.sql") for name in ("game_of_url", "answers", "graded"))
    views = (
        "games plies stored.causes stored.games stored.run_games stored.player_games stored.scores"
    )
    return "\n".join([views, *files])


def _review(scope: Scope, game: str, method: Method, *, is_narrowed: bool) -> Review:
    # The game is marked in memory; a connection with the book would mark the whole lake.
    unmarked = dataclasses.replace(scope, book=None, only_for=_read_by_review())
    with connected(unmarked) as connection:
        game_id = id_in_address(game) or game
        if "://" in game_id:  # a site whose addresses hold no id that plymill knows
            query = read_asset("review/game_of_url.sql")
            found = connection.execute(query, [game]).fetchall()
            game_id = found[0][0] if len(found) == 1 else game
        nearby = scope.snapshot.only_on(days_of(connection, game_id))
        move_connection(connection, dataclasses.replace(unmarked, snapshot=nearby))
        analyses = analyses_with(connection, game_id)
        if not analyses:
            raise PlymillError(
                f"{'That analysis' if is_narrowed else 'The lake'} has no game {game_id}. "
                'List some with `plymill sql "SELECT game_id, white, black FROM games LIMIT 20"`.'
            )
        if len(analyses) > 1:
            raise UsageError(
                f"Several analyses have {game_id}. Choose with --analysis: {', '.join(analyses)}."
            )
        this_game = f"analysis = {quoted(analyses[0])} AND game_id = {quoted(game_id)}"
        for warning in misuses(connection, scope.methods, this_game):
            _log.warning("%s", warning)
        narrowed = dataclasses.replace(scope, snapshot=nearby)
        return read_review(connection, narrowed, analyses[0], game_id, method)


@retried_if_stale
@takes(DrillOptions)
def drills(lake: Location, analysis: Names = None, **keywords: Unpack[DrillKeywords]) -> pa.Table:
    """Rows of the view `drills`, most instructive first, as `plymill drills` lists them.

    The games need the Maia layer. `players` chooses whose errors are listed.
    """
    with drill_queue(lake, analysis, **keywords) as rows:
        return rows.read_all()


@contextmanager
def drill_queue(
    lake: Location, analysis: Names = None, **keywords: Unpack[DrillKeywords]
) -> Iterator[pa.RecordBatchReader]:
    """Stream the rows that `drills` returns."""
    options = read_options(DrillOptions, keywords, analysis=analysis)
    scope, filters = open_scope(lake, options.scope), options.filters
    chosen = sole_analysis(scope)
    if MaiaSettings.kind not in current_layers(scope.snapshot.lake.state, chosen):
        raise PlymillError(
            f"Maia has not seen the games of {chosen}, so there are no drills yet. "
            f"Add its layer with `plymill grade --maia --analysis {chosen}` on this lake."
        )
    players = [
        player.strip().encode(errors="replace").decode() for player in listed(filters.players)
    ]
    wanted = {
        "players": players,
        "speeds": filters.speeds,
        "since": filters.since,
        "until": filters.until,
        "limit": options.limit,
    }
    with connected(scope, options.resources) as connection:
        for player in players:
            _require_player(connection, player)
        rows = connection.sql(read_asset("review/drills.sql"), params=wanted)
        yield rows.to_arrow_reader(_STREAM_ROWS)


def _require_player(connection: duckdb.DuckDBPyConnection, player: str) -> None:
    query = read_asset("review/has_player.sql")
    if not connection.execute(query, [player]).fetchall():
        raise PlymillError(
            f"No game here has a player '{player}'. "
            'List some with `plymill sql "SELECT player, games FROM players"`.'
        )
