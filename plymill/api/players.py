"""`plymill player`."""

from dataclasses import replace
from typing import Unpack

from plymill.api.declared_keywords import PlayerKeywords
from plymill.api.keywords import Names, read_options, takes
from plymill.api.querying import retried_if_stale
from plymill.api.studies import Results, open_study, page_of, results_of
from plymill.base.outputs import check_output, write_output
from plymill.base.userpath import user_path
from plymill.pipeline.lake.store import Location
from plymill.schemas.studies import PROFILE_GAMES, PROFILE_MOVES
from plymill.studies.player import page as profile_page
from plymill.studies.player.findings import profile_caveats, profile_findings
from plymill.studies.player.layouts import profile_sections
from plymill.studies.player.options import PlayerOptions
from plymill.studies.player.tables import profile_of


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
    page. The result has `compare`'s form, and its first findings are the strengths and weaknesses.
    """
    options = read_options(PlayerOptions, keywords, analysis=analysis)
    if output:
        check_output(user_path(output), "player")
    with open_study(lake, options.study) as study:
        profile = profile_of(study.estimator, name.strip().encode(errors="replace").decode())
    coverage = profile.coverage
    provenance = replace(study.provenance, ply_games=coverage.games + coverage.peer_games)
    findings, sections = profile_findings(profile), profile_sections(profile)
    caveats = list(profile_caveats(profile, provenance))
    tables = {name: table.rows() for name, table in profile.tables.items()}
    results = results_of(
        provenance,
        findings,
        caveats,
        tables | {PROFILE_GAMES: profile.games, PROFILE_MOVES: profile.moves},
        sections,
        profile_page.listed_lines(profile),
        opening=(profile.name, profile_page.introduction(profile, provenance)),
        page=lambda: profile_page.profile_page(profile, provenance, findings, caveats, sections),
    )
    if output:
        write_output(user_path(output), "player", page_of(results).encode())
    return results
