-- Needs: {{ games }}
CREATE OR REPLACE TEMP VIEW keyed_games AS
SELECT
    game_id,
    weight,
    player_key(white_id, game_id, true) AS white_key,
    player_key(black_id, game_id, false) AS black_key
FROM {{ games }}
--% if in_pool
WHERE {{ in_pool }}
--% endif
;
