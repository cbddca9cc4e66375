-- A table of player-games, with a column for each metric of --metric. Those that have the same
-- condition share one pass over the moves.
CREATE OR REPLACE MACRO stored.with_metrics(sides_table) AS TABLE
SELECT
    _sides.*,
--% for columns in by_condition.values()
--% set by = "_by_" ~ loop.index
--% for column in columns
    CASE
--% for kind in column.layers
        -- Without the layer, even a count is unknown.
        WHEN (_sides.analysis, _sides.game_id) NOT IN (
            SELECT analysis, game_id FROM stored.layer_games
            WHERE layer IN (SELECT layer FROM main.layers WHERE kind = '{{ kind }}' AND is_current)
        ) THEN NULL
--% endfor
--% if column.without_moves is not none
        WHEN {{ by }}._has_moves IS NULL THEN {{ column.without_moves }}::DOUBLE
--% endif
        WHEN isfinite({{ by }}._{{ loop.index }}) THEN {{ by }}._{{ loop.index }}
    END AS "{{ column.name }}",
--% endfor
--% endfor
FROM query_table(sides_table) AS _sides
--% for condition, columns in by_condition.items()
LEFT JOIN (
    SELECT
        analysis, game_id, color,
--% for column in columns
        {{ column.aggregate }}::DOUBLE AS _{{ loop.index }},
--% endfor
        true AS _has_moves
    FROM main.moves
    WHERE {{ condition }}
    GROUP BY analysis, game_id, color
) AS _by_{{ loop.index }} USING (analysis, game_id, color)
--% endfor
;
