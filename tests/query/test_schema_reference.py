"""docs/reference/schema.md against the code, and its descriptions against a live connection."""

import pytest

import plymill
from ops.schema_reference import PAGE, RELATIONS, public_macros, reference_page
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.query.script import sql_type
from tests.methods.games import add_part, game


def test_the_page_is_up_to_date():
    assert PAGE.read_text("utf-8") == reference_page(), "run: python -m ops.schema_reference"


@pytest.mark.parametrize("games", [[], [game(0, 0)]], ids=["empty lake", "one game"])
@pytest.mark.slow
def test_every_relation_has_the_documented_columns(games, tmp_path):
    Lake.open(tmp_path, create=True)
    connection = plymill.connect(add_part(tmp_path, games) if games else tmp_path)
    for relation in RELATIONS:
        rows = connection.sql("FROM " + relation.source.replace("(method)", "('gchess')"))
        found = list(zip(rows.columns, map(str, rows.types), strict=True))
        assert found == [(f.name, sql_type(f.type)) for f in relation.schema], relation.source


def test_nothing_public_is_undocumented(tmp_path):
    Lake.open(tmp_path, create=True)
    names = plymill.connect(tmp_path).sql(
        """SELECT name FROM (SHOW TABLES) UNION SELECT function_name FROM duckdb_functions()
        WHERE NOT internal AND schema_name = 'main' AND function_name[1] <> '_'"""
    )
    documented = [*(relation.source for relation in RELATIONS), *public_macros()]
    assert {name for (name,) in names.fetchall()} == {name.split("(")[0] for name in documented}
    assert all(public_macros().values())
