"""What a reader must know about the sample before believing a figure."""

from collections.abc import Iterator

from plymill.base.plaintext import counted
from plymill.pipeline.query.weights import Weights
from plymill.schemas.records import DELETED
from plymill.studies.selection.provenance import Provenance, RunSource
from plymill.studies.selection.sample import Games
from plymill.studies.selection.search_error import known_error
from plymill.studies.selection.study import Study

DOMINANT_SHARE = 0.1


def caveats(study: Study, provenance: Provenance) -> Iterator[str]:
    """Give every caveat. A question can also put its own between the three parts."""
    yield from on_the_sample(study, provenance)
    if study.games.games:
        yield from on_whose_games(study.games, provenance)
        yield from on_the_games(study.games, provenance)


def on_the_sample(study: Study, provenance: Provenance) -> Iterator[str]:
    """Say how the games were searched, chosen and weighted."""
    if not study.games.games:
        yield f"The filters leave none of the {counted(study.games.graded_games, 'graded game')}."
        return
    yield from _search(study, provenance)
    yield from _sampling(provenance, study.weights)
    yield from missing_games(provenance)
    yield from _weighting(provenance, study.weights)
    yield from study.misuses()


def on_whose_games(counts: Games, provenance: Provenance) -> Iterator[str]:
    """Say so if the figures describe certain players."""
    if provenance.filters.players:
        yield "Means and rates of play describe the named players, without their opponents."
    if counts.has_subject and counts.games > 1:
        both_sides = " Figures include both sides, unless you name that player with --player."
        yield (
            "One player is in every game, so the intervals treat only the opponents as a sample."
            f"{'' if provenance.filters.players else both_sides}"
        )


def on_the_games(counts: Games, provenance: Provenance) -> Iterator[str]:
    """Say which games were read move by move, and which are unusual."""
    if 0 < provenance.ply_games < counts.games:
        yield (
            f"Figures on plies and phases come from a random {provenance.ply_games:,} of "
            f"the {counts.games:,} games. --ply-games sets that number."
        )
    if counts.bot_games:
        yield f"A bot plays in {counted(counts.bot_games, 'game')}; --no-bots leaves those out."
    if counts.faulty_games:
        yield (
            f"Lichess lists faults in the data of {counted(counts.faulty_games, 'game')}; "
            "the column `flags` of the view `games` names them."
        )


def _search(study: Study, provenance: Provenance) -> Iterator[str]:
    if not provenance.engine:
        yield (
            "Games that come with evals are self-selected: somebody asked for their analysis. "
            "They are not a random sample of games, and their engine and depth are unknown."
        )
    if deep := provenance.correction:
        yield (
            "Every figure estimates what the deeper analysis would give on all "
            f"{provenance.games:,} games, from a random {deep.games:,} of them that it graded. The "
            "intervals include the error of that correction, but not the deeper analysis's own. A "
            "figure is withheld where those games are too few for it. The histograms, the density "
            "chart and the disputed games are not corrected."
        )
    elif provenance.engine:
        acpl = study.mean_acpl()
        error = known_error(provenance.analysis, provenance.engine, provenance.settings, acpl)
        yield (
            f"The intervals leave out the error of the search. {error} --correct-with removes its "
            "bias."
        )


def _sampling(provenance: Provenance, weights: Weights | None) -> Iterator[str]:
    runs = provenance.runs
    is_one_population = weights and weights.are_known and len({r.filters for r in runs}) == 1
    is_designed = any(r.selection.is_drawn or r.selection.from_runs for r in runs)
    if len({r.selection for r in runs}) > 1 and not (is_one_population and is_designed):
        yield (
            f"This pools {len(runs)} runs that chose their games differently, so it is not a "
            f"sample of one population. Choose with --run: {', '.join(r.run for r in runs)}."
        )
    for run in (run for run in runs if run.games):
        if run.limit and not run.is_fair_sample and run.state == "complete":
            yield (
                f"Run {run.run} took the first games of its dump with --limit. Those are not a "
                f"random sample: {_covered(run)}."
            )
        elif not run.is_fair_sample:
            yield (
                f"Run {run.run} has not finished, and grades in the order of its dumps. So far it "
                f"is not a random sample: {_covered(run)}."
            )
        elif run.state != "complete":
            yield (
                f"Run {run.run} grades in random order, so its {counted(run.games, 'game')} so far "
                "are a fair sample of all of its dumps."
            )


def missing_games(provenance: Provenance) -> Iterator[str]:
    """The games that the runs chose, and that the lake lacks on purpose."""
    runs = provenance.runs
    # A run that reads its dumps again meets the deleted games, and counts them as filtered out.
    deleted = {run.run: max(run.deleted, run.filtered_by_reason.get(DELETED, 0)) for run in runs}
    if affected := [run for run, games in deleted.items() if games]:
        whose = f"run {affected[0]}" if len(affected) == 1 else f"{len(affected):,} runs"
        yield (
            f"This sample lacks {counted(sum(deleted.values()), 'deleted game')} of {whose}. "
            "Deleted games are not a random part of a sample, and no weight makes up for them."
        )
    if any(run.not_exported for run in runs):
        yield (
            "This lake is an export of only some of its runs' games. Its README.md says how they "
            "were chosen."
        )


def _covered(run: RunSource) -> str:
    days = f", played from {run.days[0]} to {run.days[1]}" if run.days else ""
    return f"it covers {counted(run.games, 'game')}{days}"


def _weighting(provenance: Provenance, weights: Weights | None) -> Iterator[str]:
    if not weights:
        return
    if provenance.weighted:
        yield (
            "Games are weighted back to the population, each by one over its chance of being "
            f"chosen; the largest weight is {weights.spread:,.1f} times the smallest. Figures per "
            "player are not weighted. --unweighted describes the sample itself."
        )
    elif weights.vary:
        cause = "as asked" if weights.are_known else "since not all of their chances are known"
        yield (
            f"Games were chosen with unequal chances and are not weighted, {cause}. The figures "
            "describe this sample, not the population."
        )
    elif not weights.are_known and any(run.selection.from_runs for run in provenance.runs):
        yield "These games come from a run that was not a random sample, such as one with --limit."
