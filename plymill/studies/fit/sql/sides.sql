-- The rated sides of the chosen games. The fit learns from those that are not held out.
CREATE TEMP TABLE fit_sides AS
SELECT
    game_id, color, player_id, rating, coalesce(speed, 'unknown') AS speed, pool,
    {{ "sample_weight" if weighted else "1::DOUBLE" }} AS weight,
    _is_held_out(player_id, {{ held_out_percent }}) AS is_held_out,
    -- Over the opponent, unless the opponent is held out, whose rating the fit must not see.
    coalesce(CASE WHEN NOT _is_held_out(opponent_id, {{ held_out_percent }}) THEN rating - opponent_rating END, 0) AS lead,
    -- A fifth of the others, 14% of all players, choose the size of the penalty.
    _is_held_out(player_id, {{ held_out_percent + 14 }}) AS validates
FROM player_games
JOIN (SELECT game_id, {{ pool }} AS pool FROM games WHERE {{ condition }}) USING (game_id)
WHERE rating IS NOT NULL AND player_id IS NOT NULL AND acpl IS NOT NULL AND sample_weight > 0
ORDER BY game_id;

SELECT
    count(*) FILTER (NOT is_held_out) AS player_games,
    count(*) FILTER (is_held_out) AS held_out,
    list_sort(list(DISTINCT speed)) AS speeds,
    list_sort(list(DISTINCT pool)) AS pools,
    min(rating) FILTER (NOT is_held_out) AS lowest_rating,
    max(rating) FILTER (NOT is_held_out) AS highest_rating,
    max(weight) / min(weight) AS weight_spread,
    avg(weight) FILTER (NOT is_held_out) AS mean_weight,
    (
        SELECT max(held_out)
        FROM (
            SELECT count(*) AS held_out
            FROM fit_sides JOIN (SELECT game_id FROM fit_sides WHERE is_held_out) USING (game_id)
            GROUP BY player_id
        )
    ) AS busiest_held_out
FROM fit_sides;
