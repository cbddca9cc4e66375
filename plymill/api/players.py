"""`plymill player`."""

from typing import Unpack

from plymill.api.declared_keywords import PlayerKeywords
from plymill.api.keywords import Names, read_options, takes
from plymill.api.querying import retried_if_stale, warn_of_lookalikes
from plymill.api.studies import open_study
from plymill.base.outputs import check_output, write_output
from plymill.base.userpath import user_path
from plymill.pipeline.lake.store import Location
from plymill.studies.player.answer import answer
from plymill.studies.player.options import PlayerOptions
from plymill.studies.render.results import Results, page_of


@retried_if_stale
@takes(PlayerOptions)
def player(
    lake: Location,
    name: str,
    analysis: Names = None,
    *,
    output: Location | None = None,
    **keywords: Unpack[PlayerKeywords],
) -> Results:
    """One player's figures beside those of their peers, as `plymill player` gives them.

    The filters choose both the player's games and the peers'. `output` is a file for the HTML
    page. The result has `compare`'s form, and its first findings say what to work on.
    """
    options = read_options(PlayerOptions, keywords, analysis=analysis)
    if output:
        check_output(user_path(output), "player")
    with open_study(lake, options.study) as study:
        warn_of_lookalikes(study.scope, [name])
        results = answer(study, name)
    if output:
        write_output(user_path(output), "player", page_of(results).encode())
    return results
