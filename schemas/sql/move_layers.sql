-- The columns that layers add to `moves`. plymill's own connections look each value up, with the
-- functions of pipeline/query/move_lookup.py. The shell has no such functions, and the plies of
-- older parts come in no order, so there the layers are joined.

-- Whether the statement may read one of these columns. If not, a join need not read the layer.
CREATE OR REPLACE MACRO _may_read(names) AS
--% if for_shell
    getvariable('join_layers') IS TRUE
    OR regexp_matches(current_query(), '(?i)\b(' || names || '|columns|summarize)\b|(select|distinct|,|\.)\s*\*')
    -- A FROM without a SELECT reads every column.
    OR len(regexp_extract_all(current_query(), '(?i)\bfrom\b')) > len(regexp_extract_all(current_query(), '(?i)\bselect\b'));
--% else
    true;
--% endif

CREATE OR REPLACE MACRO _joined(value, names) AS CASE WHEN _may_read(names) THEN value ELSE error(
    'This statement reads a column of a layer without naming it. First run: SET VARIABLE join_layers = true;'
) END;

-- A table of steps, with the columns of every layer.
CREATE OR REPLACE MACRO stored.with_layers(steps_table) AS TABLE
SELECT
    _steps.*,
--% for name, type in absent.items()
    NULL::{{ type }} AS {{ name }},
--% endfor
--% for columns in sources
--% set source = loop.index
--% for column in columns
--% if looks_up
    _layer_{{ column.name }}(_file, game_id, ply) AS {{ column.name }},
--% else
    _joined(_source_{{ source }}.{{ column.name }}, '{{ columns | join("|", "name") }}') AS {{ column.name }},
--% endif
--% endfor
--% endfor
FROM query_table(steps_table) AS _steps
--% for columns in sources if not looks_up
LEFT JOIN (
    SELECT _rows.* FROM (
--% if columns[0].start_name
        SELECT analysis, game_id, ply{% for column in columns %}, {{ column.start_name }} AS {{ column.name }}{% endfor %}
        FROM stored.{{ columns[0].table }} WHERE ply = 1
        UNION ALL
--% endif
        SELECT analysis, game_id, {{ "ply + 1" if columns[0].start_name else "ply" }}
            {%- for column in columns %}, {{ column.stored_name }} AS {{ column.name }}{% endfor %}
        FROM stored.{{ columns[0].table }}
    ) AS _rows, (SELECT 1 WHERE _may_read('{{ columns | join("|", "name") }}'))
) AS _source_{{ loop.index }} USING (analysis, game_id, ply)
--% endfor
WHERE _needs_layer('moves');
