"""`plymill delete`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from plymill.base.errors import UsageError
from plymill.base.plaintext import counted, printable
from plymill.cli import options
from plymill.schemas.deletion_options import DeleteOptions
from plymill.schemas.players import OTHER_SITE

if TYPE_CHECKING:
    from plymill.schemas.summaries import DeletedPlayer, DeletionSummary


@click.command("delete", short_help="Remove a player's games, some games or old months for good.")
@options.lake
@options.declared(DeleteOptions)
@click.option("--yes", is_flag=True, help="Delete without asking.")
@options.as_json
def command(yes: bool, dry_run: bool, as_json: bool, **selection: Any) -> None:
    """Remove games from every analysis, layer and table, and keep them out from now on.

    It shows what would go, and asks first. It is safe beside a run, and safe to stop: either all
    of the games go, or none. `plymill undelete` lets them be graded again.
    """
    from plymill.api.deleting import delete
    from plymill.cli import output

    summary = delete(dry_run=dry_run, _confirm=None if yes else _confirm, **selection)
    if as_json:
        output.write_json(summary)
    else:
        output.write_lines(*_lines(summary, is_done=not dry_run))


def _confirm(preview: "DeletionSummary") -> None:
    for line in _lines(preview, is_done=False):
        click.echo(printable(line), err=True)
    if not sys.stdin.isatty():
        raise UsageError("Nothing was deleted, since there is no terminal to ask. Add --yes.")
    if not click.confirm("Delete them?", err=True):
        click.echo("Nothing was deleted.", err=True)
        raise click.exceptions.Exit(1)


def _lines(summary: "DeletionSummary", *, is_done: bool) -> list[str]:
    from plymill.cli.statustext import kept_out_text

    lines = [
        f"{'Deleted' if is_done else 'This would delete'} {counted(summary.games, 'game')} "
        f"and {counted(summary.rejects, 'reject')}.",
        *(f"  {_who(player)}: {counted(player.games, 'game')}" for player in summary.players),
        *(f"  under {name}: {counted(n, 'game')}" for name, n in summary.games_by_analysis.items()),
        *(f"  {path}, which is in no commit" for path in summary.stray_files),
        f"Parts rewritten: {summary.rewritten_parts:,}. Parts dropped whole: "
        f"{summary.dropped_parts:,}. Runs affected: {len(summary.games_by_run):,}.",
    ]
    if is_done:
        lines.append(kept_out_text(summary.kept_out))
    return [*lines, *summary.warnings]


def _who(player: "DeletedPlayer") -> str:
    places = {
        None: "in games that name no site",
        OTHER_SITE: f"over the board (--site {OTHER_SITE})",
    }
    return f"{player.name} {places.get(player.site, f'on {player.site}')}"
