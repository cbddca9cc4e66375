CREATE OR REPLACE TEMP VIEW estimate_rows AS
SELECT
    game_id,
    color = 'white' AS is_white,
    {{ value }}::DOUBLE AS value,
--% for level in levels
    {{ level }} AS level_{{ loop.index }},
--% endfor
--% if strata
    CASE WHEN {{ strata | join(" IS NOT NULL AND ") }} IS NOT NULL THEN hash({{ strata | join(", ") }}) END AS stratum
--% else
    0 AS stratum
--% endif
FROM {{ source }}
WHERE {{ condition }} AND is_described({{ player }})
--% if months is not none
    AND month IN {{ months | quoted_list }} -- so that the files of other months stay closed
--% endif
;

CREATE OR REPLACE TEMP VIEW estimate_games AS
SELECT
    game_id,
    weight,
    player_key(white, game_id, true) AS white_key,
    player_key(black, game_id, false) AS black_key
FROM {{ games }};
