"""Which tables a query builds, and the SQL that is kept for a reader."""

import re
from importlib import resources

import pytest

from ops.benchmarks.simulated import Design, simulate, workspace_of


@pytest.fixture
def workspace():
    workspace = workspace_of(*simulate(Design(games=100, players=10), seed=0))
    workspace.take_sql(is_shared=True)
    return workspace


def tables(workspace):
    query = "SELECT table_name, table_oid FROM duckdb_tables()"
    return dict(workspace.connection.sql(query).fetchall())


def created(sql):
    return re.findall(r"^CREATE OR REPLACE TEMP (?:TABLE|VIEW) (\w+)", sql, re.MULTILINE)


def test_a_query_builds_only_what_it_needs_and_only_once(workspace):
    workspace.sums("wins", ["speed"])
    first = tables(workspace)
    assert first.keys() == {"side_scores", "duels"}
    workspace.sums("halves", ["speed"], games=10)
    assert tables(workspace) == first | {"histories": tables(workspace)["histories"]}


def test_other_values_rebuild_a_table_and_those_that_need_it(workspace):
    def games():
        return sum(sums.n for sums in workspace.sums("wins", ["speed"]).values())

    everything = games()
    workspace.use("studies/selection/sql", condition="ply_count > 70")
    workspace.use("studies/compare/sql", is_filtered=True)
    assert 0 < games() < everything


def test_the_kept_sql_has_every_needed_table_except_the_shared_ones(workspace):
    for _ in range(2):
        workspace.sums("wins", ["speed"])
        assert created(workspace.take_sql()) == ["side_scores", "sides", "duels"]


def test_each_file_creates_at_most_the_table_that_it_is_named_after():
    files = list(resources.files("plymill").joinpath("studies").glob("*/sql/*.sql"))
    assert files
    for file in files:
        if file.parts[-3] not in ("fidelity", "fit"):  # these use no workspace
            # A file that is built for several views adds the view's name.
            assert created(file.read_text()) in ([], [file.stem], [f"{file.stem}_"]), file
