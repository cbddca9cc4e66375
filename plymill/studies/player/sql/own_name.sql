-- Needs: own_sides
-- The players who have the name. The page needs exactly one.
WITH by_pool AS (SELECT player_id, pool, count(band) AS rated, count(*) AS games FROM own_sides GROUP BY ALL)
SELECT
    player_id,
    _fullest(player) AS name,
    count(*) AS games,
    count(DISTINCT player_key(opponent_id, game_id, color <> 'white') % {{ groups }}) AS opponent_groups,
    (SELECT first(pool ORDER BY rated DESC, games DESC, pool) FROM by_pool WHERE player_id = own.player_id) AS pool,
    bool_and(own.pool = 'fide') AS is_over_the_board,
    bool_or(game_id IN (SELECT game_id FROM stored.layer_games WHERE layer = {{ causes_layer | quoted }})) AS has_causes
FROM own_sides AS own
GROUP BY player_id
ORDER BY player_id;
