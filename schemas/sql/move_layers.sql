-- The columns that layers add to `moves`. plymill's own connections look each value up, with the
-- functions of pipeline/query/move_lookup.py. The shell has no such functions, and the plies of
-- older parts come in no order, so there the layers are joined.
--% set columns = sources | sum(start=[])
--% set skips_joins = for_shell and sources

--% if for_shell
-- It has a row if the statement may read one of these columns. A join with no row reads nothing.
CREATE OR REPLACE MACRO stored.if_named(names) AS TABLE
SELECT 1
WHERE getvariable('join_layers') IS TRUE
    OR regexp_matches(current_query(), '(?i)\b(' || names || '|columns|summarize)\b|(select|distinct|,|\.)\s*\*')
    -- A FROM without a SELECT reads every column.
    OR len(regexp_extract_all(current_query(), '(?i)\bfrom\b')) > len(regexp_extract_all(current_query(), '(?i)\bselect\b'));
--% endif

-- A table of steps, with the columns of every layer.
CREATE OR REPLACE MACRO stored.with_layers(steps_table) AS TABLE
SELECT
    *,
--% for name, type in absent.items()
    NULL::{{ type }} AS {{ name }},
--% endfor
FROM (
--% if looks_up
    SELECT *{% for column in columns %}, _layer_{{ column.name }}(_file, game_id, ply) AS {{ column.name }}{% endfor %}
    FROM query_table(steps_table)
--% else
--% set if_named = "stored.if_named('" ~ columns | join("|", "name") ~ "')"
    FROM (SELECT _steps.* FROM query_table(steps_table) AS _steps{% if skips_joins %}, {{ if_named }}{% endif %})
--% for source in sources
    LEFT JOIN (
--% for table in source[0].tables
        SELECT analysis, game_id, {{ "ply + 1 AS ply" if source[0].start_table else "ply" }}
            {%- for column in source %}, {{ column.stored_name }} AS {{ column.name }}{% endfor %}
        FROM stored.{{ table }}{% if skips_joins %}, {{ if_named }}{% endif %}
        {{ "UNION ALL" if not loop.last }}
--% endfor
    ) USING (analysis, game_id, ply)
--% endfor
--% if skips_joins
    UNION ALL
    SELECT
        _steps.*,
--% for column in columns
        error('This statement reads {{ column.name }} without naming it. First run: SET VARIABLE join_layers = true;'),
--% endfor
    FROM query_table(steps_table) AS _steps, (SELECT 1 EXCEPT FROM {{ if_named }})
--% endif
--% endif
)
WHERE _needs_layer('moves');
