"""What a reader of a player's page must keep in mind, and how to add what is missing."""

import shlex
from collections.abc import Iterator

from plymill.base.plaintext import printable
from plymill.review.wording import causes_command
from plymill.statistics.jackknife import MIN_PLAYERS
from plymill.studies.player.figures import PlayerFigures
from plymill.studies.player.peers import BAND_WIDTH, REACH
from plymill.studies.player.tables import BY_ERROR, OVERALL
from plymill.studies.selection.provenance import Provenance

# About 2,000 player-games, which leave the player's own games as the main source of error.
_PEER_GAMES_TO_EXPLAIN = 1_000
_PEER_RATINGS_TO_EXPLAIN = 200  # on each side of the player's


def own_causes_command(figures: PlayerFigures, provenance: Provenance) -> str | None:
    """Give the command that explains the player's errors, unless all of them are explained."""
    if not figures.coverage.unexplained_games:
        return None
    player = shlex.quote(figures.player.player_id)
    aliases = " --aliases FILE" if provenance.aliases else ""
    return printable(f"{causes_command(provenance.analysis)} --player {player}{aliases}")


def player_caveats(figures: PlayerFigures, provenance: Provenance) -> Iterator[str]:
    yield from _about_peers(figures)
    yield from _about_missing_data(figures)
    yield from _about_causes(figures, provenance)
    yield from _about_comparability(figures)
    if provenance.weighted:
        yield "Games are weighted, each by one over its chance of being sampled."


def _about_peers(figures: PlayerFigures) -> Iterator[str]:
    coverage, overall = figures.coverage, figures.tables[OVERALL.name]
    gaps = overall.where(statistic="mean_difference", metric="skill")
    within = f"the same {peer_match(figures)}, rated within about {BAND_WIDTH * REACH} points"
    if not coverage.rated_games:
        yield "The games have no ratings for both sides, so there are no peers to compare with."
    elif not gaps:
        yield (
            f"There are no peers to compare with. They are other players of {within}, outside this "
            "player's games and against a like range of opponents. Grade more such games into this "
            "lake, in the same way."
        )
    elif overall.where(statistic="peer_mean", metric="skill")[0].low is None:
        yield (
            "The peers are too few to tell a difference from chance. Grade more games of other "
            f"players of {within}, into this lake and in the same way."
        )
    elif lacking := coverage.graded_games - gaps[0].n:
        yield (
            f"{_some_games(lacking, coverage.games)} no ratings, or too few peers of {within}. The "
            "peers' figures and the differences leave those games out."
        )
    if coverage.pools > 1:
        yield printable(
            "The games have ratings of several pools, which are on different scales. Each game has "
            f"peers of its own pool, and the ratings shown are those of {figures.player.pool}."
        )


def peer_match(figures: PlayerFigures) -> str:
    """Say what the peers share with the player, besides their rating."""
    if figures.comparability.has_embedded_evals:
        return "rating pool, speed and year"
    return "rating pool and speed"


def _about_missing_data(figures: PlayerFigures) -> Iterator[str]:
    coverage = figures.coverage
    games = coverage.games
    for count, lack in (
        (games - coverage.graded_games, "no evals, so only their results count"),
        (games - coverage.clocked_games, "no clocks, so use of the clock is unknown"),
        (
            coverage.clocked_games - coverage.timed_games,
            "clocks but no time control for the whole game, so use of the clock is unknown",
        ),
        (
            coverage.unknown_endings,
            "no reliable record of how they ended, so losses on time are unknown",
        ),
        (games - coverage.named_games, "no named opening. --openings can name them"),
        (games - coverage.dated_games, "no dates, and so no place in the trend"),
    ):
        if count:
            yield f"{_some_games(count, games)} {lack}."


def _about_causes(figures: PlayerFigures, provenance: Provenance) -> Iterator[str]:
    coverage = figures.coverage
    if command := own_causes_command(figures, provenance):
        yield (
            f"{_some_games(coverage.unexplained_games, coverage.games)} errors whose kind is not "
            f"known. To add that, run `{command}` on the lake."
        )
    gaps = figures.tables[BY_ERROR.name].where(statistic="mean_difference")
    is_compared = any(gap.value is not None for gap in gaps)
    if coverage.explained_games and figures.tested and not is_compared:
        yield (
            "Too few games have explained errors to compare their kinds with the peers'. To "
            f"explain some of the peers', run `{_peer_causes_command(figures, provenance)}`."
        )


def _peer_causes_command(figures: PlayerFigures, provenance: Provenance) -> str:
    coverage, words = figures.coverage, [causes_command(provenance.analysis)]
    if coverage.usual_speed != "unknown":
        words.append(f"--speed {coverage.usual_speed}")
    if rating := coverage.usual_rating:
        words.append(f"--min-rating {max(rating - _PEER_RATINGS_TO_EXPLAIN, 0)}")
        words.append(f"--max-rating {rating + _PEER_RATINGS_TO_EXPLAIN}")
    if figures.comparability.has_embedded_evals and coverage.first_date and coverage.last_date:
        words.append(f"--since {coverage.first_date[:4]} --until {coverage.last_date[:4]}")
    return " ".join([*words, f"--sample-games {_PEER_GAMES_TO_EXPLAIN}"])


def _about_comparability(figures: PlayerFigures) -> Iterator[str]:
    comparability = figures.comparability
    if any(mean.low is None for mean in figures.tables[OVERALL.name].where(statistic="mean")):
        yield (
            "A figure has an interval, and is compared with the peers', only if it has games "
            f"against about {MIN_PLAYERS} different opponents."
        )
    elif comparability.has_few_opponents:
        yield (
            f"These games are against fewer than {MIN_PLAYERS} opponents. So the intervals are "
            "clustered by game and describe games against those opponents, and no strength or "
            "weakness is named."
        )
    if comparability.is_self_selected:
        yield (
            "These games came with evals. A site adds them when somebody asks for an analysis, so "
            "the games may not be typical of the player's, or of the peers'. Their results are "
            "never called a strength or a weakness."
        )
    if figures.has_changing_evals:
        yield (
            "The evals are those that came with the games, and a site changes its engine over the "
            "years. So follow the difference from the peers in the trend, and not skill itself."
        )


def _some_games(count: int, games: int) -> str:
    if count == games:
        return "The games have"
    return f"{count:,} of the {games:,} games {'has' if count == 1 else 'have'}"
