"""Questions that would mislead: those on several rating pools, on names or on earlier games."""

from collections.abc import Iterable

from plymill.pipeline.query.pooling import words_of
from plymill.pipeline.query.rating_pools import RatingPools
from plymill.studies.estimate.options import EstimateOptions
from plymill.studies.estimate.source import SQL, Source
from plymill.studies.selection.study import Study

_RATINGS = {"rating", "opponent_rating", "mover_rating", "opponent_elo", "white_elo", "black_elo"}
_NAMES = {"player", "opponent", "mover"}


def keep_to_one_pool(
    study: Study, expression: str, options: EstimateOptions, source: Source
) -> list[str]:
    """Leave out all rating pools but one if the figures would mix them, and return the caveat."""
    if not (_would_mix_pools(expression, options, source) and study.rating_pools.condition):
        return []
    # --only or a query may already have chosen a pool, which need not be the largest.
    whole = study.estimator.whole
    whole.build("valued_games")
    pools = RatingPools.of(whole.connection, "valued_games")
    study.estimator.use(SQL, in_pool=pools.condition)
    return pools.caveats("This estimate reads ratings, so it uses")


def name_caveats(study: Study, options: EstimateOptions) -> list[str]:
    """Warn if rows are grouped by name, where names and players are not the same thing."""
    texts = (*options.by, *options.adjust_for, options.cluster_expression or "")
    names = _NAMES.intersection(text.strip().lower() for text in texts)
    if not (names and study.estimator.whole.ask("unclear_names")["has_any"][0].as_py()):
        return []
    return [
        f"`{min(names)}` is a name as the game spells it. In these games a player has several "
        "names, or a name several players. To group by person, use player_id or opponent_id."
    ]


def lag_caveats(options: EstimateOptions, source: Source) -> list[str]:
    """Warn of the bias that an earlier outcome has beside a fixed effect for each player."""
    compared = [*options.by, options.slope or ""]
    if not (
        {"lag", "lead", "preceding"}.intersection(source.query_words)
        and _mentions(compared, set(source.own_columns))
        and _mentions(options.adjust_for, {"player_id", "player", "mover"})
    ):
        return []
    return [
        "If --by or --slope is how a player did in an earlier game, adjusting for the player is "
        "biased unless each has many games. A bad game is part of the player's own mean, so the "
        "other games look better. Adjust for rating instead."
    ]


def _would_mix_pools(expression: str, options: EstimateOptions, source: Source) -> bool:
    ratings = set(_RATINGS)
    if ratings.intersection(source.query_words):
        ratings.update(source.own_columns)  # any of them may be made from a rating
    if _has_pool(options.by):
        return False
    if _mentions([expression, *options.by], ratings):
        return True
    within_strata = [options.slope or "", *options.adjust_for]
    return _mentions(within_strata, ratings) and not _has_pool(options.adjust_for)


def _has_pool(texts: Iterable[str]) -> bool:
    return any(words_of(text) == ["rating_pool"] for text in texts)


def _mentions(texts: Iterable[str], columns: set[str]) -> bool:
    return any(columns.intersection(words_of(text)) for text in texts)
