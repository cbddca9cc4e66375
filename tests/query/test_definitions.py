"""A connection for known queries defines only what they reach."""

from plymill.pipeline.query.definitions import needed_statements

SCRIPT = """CREATE SCHEMA stored;
CREATE MACRO _half(x) AS x / 2;
-- This comment names unused.
CREATE MACRO unused(x) AS _half(x);
CREATE OR REPLACE VIEW stored.numbers AS SELECT _half(4) AS n;
CREATE VIEW numbers AS FROM query_table('stored.numbers');
CREATE VIEW others AS FROM numbers;
"""


def defined(queries):
    return [each.split(" AS ")[0].strip(";\n") for each in needed_statements(SCRIPT, queries)][1:]


def test_what_a_query_reaches_is_kept_in_its_order():
    assert defined("FROM numbers") == [
        "CREATE SCHEMA stored",
        "CREATE MACRO _half(x)",
        "CREATE OR REPLACE VIEW stored.numbers",
        "CREATE VIEW numbers",
    ]


def test_a_name_in_the_schema_stored_is_another_name():
    assert "CREATE VIEW numbers" not in defined("FROM stored.numbers")
