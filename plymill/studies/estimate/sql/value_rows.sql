-- Needs: macros
-- The rows that the question is about, each with its value, its levels and its stratum.
CREATE OR REPLACE TEMP VIEW value_rows AS
SELECT
    game_id,
    color = 'white' AS is_white,
    {{ value }}::DOUBLE AS value,
--% for level in level_sql
    {{ level }} AS level_{{ loop.index }},
--% endfor
--% if strata_sql
    CASE WHEN {{ strata_sql | join(" IS NOT NULL AND ") }} IS NOT NULL THEN hash({{ strata_sql | join(", ") }}) END AS stratum
--% else
    0 AS stratum
--% endif
FROM {{ source }}
WHERE {{ condition }} AND is_described(player_id)
--% for layer in layers
    AND game_id IN (SELECT game_id FROM stored.layer_games WHERE layer = {{ layer | quoted }})
--% endfor
--% if months is not none
    AND month IN {{ months | quoted_list }} -- so that the files of other months stay closed
--% endif
;
