"""`plymill game` and `plymill drills`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from plymill.api.querying import connect, explained_query_errors, resolve_analysis
from plymill.pipeline.book.book import read_book
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.layers import current_layers
from plymill.pipeline.lake.store import Location
from plymill.pipeline.methods.catalog import choose_method, load_methods
from plymill.pipeline.pgn.sites import id_in_address
from plymill.pipeline.query.connection import open_connection
from plymill.pipeline.query.script import Scope
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.review.assets import read_asset
from plymill.pipeline.review.reading import analyses_with, read_review
from plymill.pipeline.review.review import Review
from plymill.schemas.errors import PlymillError, UsageError
from plymill.schemas.layers import MaiaSettings
from plymill.schemas.plaintext import printable

_STREAM_ROWS = 10_000


def review_game(
    game: str,
    lake: Location,
    analysis: str | None = None,
    method: str | None = None,
    method_files: Iterable[Location] = (),
    book: Location | None = None,
) -> Review:
    """`game` is an id or an address. `analysis` is needed only if several have the game."""
    methods = load_methods(method_files)
    chosen = choose_method(method, methods)
    opened = Lake.open(lake)
    snapshot = Snapshot(opened, opened.state.find_analysis(analysis).name if analysis else None)
    game = printable(game.strip())
    with open_connection(Scope(snapshot, methods)) as connection, explained_query_errors():
        game_id = id_in_address(game) or game
        if "://" in game_id:  # a site whose addresses hold no id that plymill knows
            query = "SELECT DISTINCT game_id FROM games WHERE url = ? LIMIT 2"
            found = connection.execute(query, [game]).fetchall()
            game_id = found[0][0] if len(found) == 1 else game
        analyses = analyses_with(connection, game_id)
        if not analyses:
            raise PlymillError(
                f"{'That analysis' if analysis else 'The lake'} has no game {game_id}. List some "
                'with `plymill sql "SELECT game_id, white, black FROM games LIMIT 20"`.'
            )
        if len(analyses) > 1:
            raise UsageError(
                f"Several analyses have {game_id}. Choose with --analysis: {', '.join(analyses)}."
            )
        other_book = read_book(book) if book else None
        return read_review(connection, analyses[0], game_id, chosen, methods, other_book)


@contextmanager
def drill_queue(
    lake: Location,
    analysis: str | None = None,
    run: str | None = None,
    player: str | None = None,
    limit: int | None = None,
    **resources: Any,
) -> Iterator[pa.RecordBatchReader]:
    """Rows of `drills`, most instructive first."""
    chosen = resolve_analysis(lake, analysis, run)
    if MaiaSettings.kind not in current_layers(Lake.open(lake).state, chosen):
        raise PlymillError(
            f"Maia has not seen the games of {chosen}, so there are no drills yet. "
            f"Add its layer with `plymill grade --maia --analysis {chosen}` on this lake."
        )
    with connect(lake, chosen, run=run, **resources) as connection, explained_query_errors():
        if player is not None:
            player = player.encode(errors="replace").decode()
            query = "SELECT 1 FROM games WHERE lower($1) IN (lower(white), lower(black)) LIMIT 1"
            if not connection.execute(query, [player]).fetchall():
                raise PlymillError(
                    f"No game here has a player '{player}'. "
                    'List some with `plymill sql "SELECT player, games FROM players"`.'
                )
        drills = connection.sql(read_asset("drills.sql"), params={"player": player, "limit": limit})
        yield drills.to_arrow_reader(_STREAM_ROWS)
