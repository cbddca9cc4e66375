-- Needs: selected, group_of
-- The games whose single moves are studied: a seeded random sample, if there are too many.
CREATE OR REPLACE TEMP TABLE ply_games AS
SELECT
    * EXCLUDE (white_key, black_key),
    group_of(white_key, black_key) AS white_group,
    group_of(black_key, white_key) AS black_group
FROM (
    SELECT
        game_id, speed, result, white, black, white_id, black_id, white_elo, black_elo, rating_pool, weight,
        player_key(white_id, game_id, true) AS white_key,
        player_key(black_id, game_id, false) AS black_key
    FROM selected
--% if ply_limit
    SEMI JOIN (SELECT game_id FROM selected ORDER BY draw('plies ' || game_id) LIMIT {{ ply_limit }})
        USING (game_id)
--% endif
);
