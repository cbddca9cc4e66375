"""The entry of `plymill player`."""

from plymill.schemas.studies import PLAYER_GAMES_TABLE, PLAYER_MOVES_TABLE
from plymill.studies.player import page
from plymill.studies.player.figures import figures_of
from plymill.studies.player.findings import player_caveats, player_findings
from plymill.studies.player.layouts import player_sections
from plymill.studies.render.results import Results, results_of
from plymill.studies.selection.study import Study


def answer(study: Study, name: str) -> Results:
    """Set one player's figures beside those of their peers."""
    player = figures_of(study.estimator, name.strip().encode(errors="replace").decode())
    coverage = player.coverage
    provenance = study.provenance_with(ply_games=coverage.games + coverage.peer_games)
    findings, sections = player_findings(player), player_sections(player)
    caveats = list(player_caveats(player, provenance))
    tables = {table.name: table.rows() for table in player.tables.values()}
    return results_of(
        provenance,
        findings,
        caveats,
        tables | {PLAYER_GAMES_TABLE: player.games, PLAYER_MOVES_TABLE: player.moves},
        sections,
        page.listed_lines(player),
        opening=(player.name, page.introduction(player, provenance)),
        page=lambda: page.player_page(player, provenance, findings, caveats, sections),
    )
