"""What a reader must know about the sample before believing a figure."""

from collections.abc import Iterator

from plymill.pipeline.research.report.numbers import counted
from plymill.pipeline.research.statistics.jackknife import MIN_PLAYERS
from plymill.pipeline.research.statistics.provenance import Provenance
from plymill.pipeline.research.statistics.sample import Games, Sides

_DOMINANT_SHARE = 0.1
# In ops/benchmarks/coverage.py, some intervals fall short with 100 players and none with 500.
_PLAYERS_FOR_COVERAGE = 200


def caveats(provenance: Provenance, counts: Games, sides: Sides | None) -> Iterator[str]:
    """`sides` is None where no player-game is scored."""
    if not counts.games:
        yield f"The filters leave none of the {counted(counts.graded_games, 'graded game')}."
        return
    if not provenance.engine:
        yield (
            "Games with embedded evals are self-selected: somebody asked for their analysis. "
            "They are no random sample of games, and their engine and depth are unknown."
        )
    yield from _sampling(provenance)
    if sides and any(run.sample_by == "player" for run in provenance.runs):
        yield (
            f"The sample is by player. Figures per player use only the "
            f"{counted(sides.sampled_players, 'sampled player')}; the other figures use their "
            "opponents too."
        )
    if counts.has_subject and counts.games > 1:
        yield (
            "One player is in every game. The figures describe that player's games, both sides "
            "of them, and the intervals treat only the opponents as a sample."
        )
    elif sides and sides.players >= MIN_PLAYERS:
        yield from _few_players(counts, sides)
    if sides and (unscored := 2 * counts.games - sides.player_games):
        yield (
            f"{unscored:,} of {2 * counts.games:,} player-games are left out because a metric "
            "gives them no score, as in a game without moves or with book moves only."
        )
    if provenance.ply_games < counts.games:
        yield (
            f"Figures on plies and phases come from a random {provenance.ply_games:,} of "
            f"the {counts.games:,} games. --ply-games sets that number."
        )
    if counts.bot_games:
        yield f"A bot plays in {counted(counts.bot_games, 'game')}; --no-bots leaves those out."
    if counts.faulty_games:
        yield (
            f"Lichess lists faults in the data of {counted(counts.faulty_games, 'game')}; "
            "`games.flags` names them."
        )


def _few_players(counts: Games, sides: Sides) -> Iterator[str]:
    if (share := sides.busiest_games / counts.games) >= _DOMINANT_SHARE:
        yield (
            f"One player is in {share:.0%} of the games. Intervals are wide where a few players "
            "dominate; more players would narrow them, and more games of the same ones would not."
        )
    if sides.sampled_players < _PLAYERS_FOR_COVERAGE:
        yield (
            f"With only {counted(sides.sampled_players, 'player')} in the sample, intervals on "
            "tracking rating, reliability and spread can be too narrow. Read them as 90%."
        )


def _sampling(provenance: Provenance) -> Iterator[str]:
    runs = provenance.runs
    if len({(r.filters, r.sample, r.sample_by, r.seed, r.limit) for r in runs}) > 1:
        yield (
            f"This pools {len(runs)} runs that chose their games differently, so it is no "
            f"sample of one population. Choose one with --run: {', '.join(r.run for r in runs)}."
        )
    if any(r.limit and r.games + sum(r.rejected_by_reason.values()) >= r.limit for r in runs):
        yield "A run took the first games of its dump with --limit. Those are no random sample."
    if unfinished := [run.run for run in runs if run.state != "complete"]:
        yield f"Run {', '.join(unfinished)} has not finished, so some of its games are missing."
