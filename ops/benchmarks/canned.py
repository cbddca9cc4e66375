"""plymill with near-free shards of one game, to measure the coordinator alone."""

from plymill.cli import main as cli
from plymill.schemas.tables import conform
from plymill.workers import shard


def main() -> None:
    """Each process grades its first game, and gives every later one the same rows."""
    grade, rows = shard.grade_shard, {}

    def canned(analysis, candidates, engine):
        rows.update(rows or grade(analysis, candidates, engine))
        game_id = candidates["game_id"][0].as_py()
        return {name: conform(each, each.schema, game_id=game_id) for name, each in rows.items()}

    shard.grade_shard = canned
    cli.main()
