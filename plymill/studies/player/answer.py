"""The entry of `plymill player`."""

from plymill.schemas.studies import PLAYER_EXAMPLES_TABLE, PLAYER_GAMES_TABLE, PLAYER_MOVES_TABLE
from plymill.studies.player import page
from plymill.studies.player.caveats import player_caveats
from plymill.studies.player.figures import figures_of
from plymill.studies.player.findings import summary_of, what_to_work_on
from plymill.studies.player.layouts import player_sections
from plymill.studies.render.results import Results, results_of
from plymill.studies.selection.study import Study


def answer(study: Study, name: str) -> Results:
    """Set one player's figures beside those of their peers."""
    figures = figures_of(study, name.strip().encode(errors="replace").decode())
    coverage = figures.coverage
    provenance = study.provenance_with(ply_games=coverage.games + coverage.peer_games)
    advice, summary = what_to_work_on(figures), summary_of(figures)
    caveats, sections = list(player_caveats(figures, provenance)), player_sections(figures)
    tables = {table.name: table.rows() for table in figures.tables.values()} | {
        PLAYER_GAMES_TABLE: figures.games,
        PLAYER_MOVES_TABLE: figures.moves,
        PLAYER_EXAMPLES_TABLE: figures.examples,
    }
    return results_of(
        provenance,
        [*(each.in_words() for each in advice), *summary],
        caveats,
        tables,
        sections,
        page.listed_lines(figures, provenance),
        opening=(figures.player.name, page.introduction(figures, provenance)),
        page=lambda: page.player_page(figures, provenance, advice, summary, caveats, sections),
    )
