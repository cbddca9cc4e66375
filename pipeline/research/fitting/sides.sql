-- The rated sides of the chosen games. The fit learns from those that are not held out.
CREATE TEMP TABLE fit_sides AS
SELECT
    game_id, color, rating, speed, {{ pool }} AS pool,
    _is_held_out(player, {{ held_out_percent }}) AS is_held_out,
    -- A fifth of the others, 14% of all players, choose the size of the penalty.
    _is_held_out(player, {{ held_out_percent + 14 }}) AS validates
FROM player_games
SEMI JOIN (FROM games WHERE {{ condition }}) USING (game_id)
WHERE rating IS NOT NULL AND player IS NOT NULL AND acpl IS NOT NULL
ORDER BY game_id;

SELECT
    count(*) FILTER (NOT is_held_out) AS player_games,
    count(*) FILTER (is_held_out) AS held_out,
    list_sort(list(DISTINCT coalesce(speed, 'unknown'))) AS speeds,
    list_sort(list(DISTINCT pool)) AS pool,
    min(rating) FILTER (NOT is_held_out) AS lowest,
    max(rating) FILTER (NOT is_held_out) AS highest
FROM fit_sides;
