"""What a reader must know before believing a comparison."""

from collections.abc import Iterator

from plymill.base.plaintext import counted
from plymill.statistics.jackknife import MAX_SHARE_OF_TWO_PLAYERS, MIN_PLAYERS
from plymill.studies.compare.comparison import Comparison, Sides
from plymill.studies.selection.caveats import (
    DOMINANT_SHARE,
    on_the_games,
    on_the_sample,
    on_whose_games,
)
from plymill.studies.selection.provenance import Provenance
from plymill.studies.selection.sample import Games
from plymill.studies.selection.study import Study

# In ops/benchmarks/coverage.py, some intervals fall short with 100 players and none with 500.
_PLAYERS_FOR_COVERAGE = 200


def comparison_caveats(
    study: Study, provenance: Provenance, comparison: Comparison
) -> Iterator[str]:
    counts, sides = study.games, comparison.sides
    yield from on_the_sample(study, provenance)
    if not counts.games:
        return
    yield from study.rating_pools.caveats("Figures on rating and reliability use")
    if percent := sides.held_out_percent:
        yield (
            f"Tracking rating and reliability use only the {percent}% of players that a fit never "
            "learns from, for every metric. The other tables use all players."
        )
    if any(run.sample_by == "player" for run in provenance.runs):
        yield (
            f"The sample is by player. Figures per player use only the "
            f"{counted(sides.sampled_players, 'sampled player')}; the other figures use their "
            "opponents too."
        )
    yield from on_whose_games(counts, provenance)
    if sides.players >= MIN_PLAYERS and not counts.has_subject:
        yield from _few_players(counts, sides)
    if unscored := 2 * counts.games - sides.player_games:
        yield (
            f"{unscored:,} of {2 * counts.games:,} player-games are left out because a method "
            "gives them no score, as in a game without moves or with book moves only."
        )
    yield from _missing_values(comparison)
    yield from comparison.layer_caveats
    yield from on_the_games(counts, provenance)


def _missing_values(comparison: Comparison) -> Iterator[str]:
    missing = [f"{each.missing:,} for {each.name}" for each in comparison.metrics if each.missing]
    if missing:
        yield (
            f"Some of the {comparison.sides.player_games:,} player-games have no value: "
            f"{', '.join(missing)}. Such a metric's figures use the others, and so does each "
            "difference from it. No other figure loses a game."
        )


def _few_players(counts: Games, sides: Sides) -> Iterator[str]:
    if (share := sides.busiest_games / counts.games) >= DOMINANT_SHARE:
        yield (
            f"One player is in {share:.0%} of the games. Intervals are wide where a few players "
            "dominate; more players would narrow them, and more games of the same ones would not. "
            f"A figure is withheld if over {MAX_SHARE_OF_TWO_PLAYERS:.0%} of its data is from two "
            "players' games. To study one player, name them with --player."
        )
    if (share := sides.busiest_held_out_share or 0) >= DOMINANT_SHARE:
        yield (
            f"One player's games hold {share:.0%} of the held-out player-games, so the figures on "
            "tracking rating depend much on that player."
        )
    if sides.sampled_players < _PLAYERS_FOR_COVERAGE:
        yield (
            f"With only {counted(sides.sampled_players, 'player')} in the sample, intervals on "
            "tracking rating, reliability and spread can be too narrow. Read them as 90%."
        )
