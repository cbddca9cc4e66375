-- Needs: macros
-- The rows that the question is about, each with its value, its levels and its stratum.
-- A query's rows are stored, so that it runs once and every figure has the same rows.
CREATE OR REPLACE TEMP {{ "TABLE" if is_query else "VIEW" }} value_rows AS
SELECT
    game_id,
--% if is_query
    CASE color WHEN 'white' THEN true WHEN 'black' THEN false END AS is_white,
--% else
    color = 'white' AS is_white,
--% endif
--% if x
    {{ x }}::DOUBLE AS _x,
    CASE WHEN {{ x }} IS NOT NULL THEN {{ value }}::DOUBLE END AS value,
--% else
    {{ value }}::DOUBLE AS value,
--% endif
--% for level in level_sql
    {{ level }} AS level_{{ loop.index }},
--% endfor
--% if cluster_sql
    {{ cluster_sql }}::VARCHAR AS cluster,
--% endif
--% if strata_sql
    CASE WHEN {{ strata_sql | join(" IS NOT NULL AND ") }} IS NOT NULL THEN hash({{ strata_sql | join(", ") }}) END AS stratum
--% else
    0 AS stratum
--% endif
FROM {{ source }}
WHERE {{ condition }}
--% if not is_query
    AND is_described(player_id)
--% elif has_named_players
    AND (game_id, color) IN (SELECT game_id, color FROM player_games WHERE is_described(player_id))
--% endif
--% for layer in layers
    AND game_id IN (SELECT game_id FROM stored.layer_games WHERE layer = {{ layer | quoted }})
--% endfor
--% if months is not none and not is_query
    AND month IN {{ months | quoted_list }} -- so that the files of other months stay closed
--% endif
;
