-- Needs: value_rows, keyed_games, level_name
-- The players who have all the rows of one of these levels.
SELECT DISTINCT min(player) AS player
FROM (
    SELECT *, if(is_white, white_key, black_key) AS player
    FROM value_rows
    JOIN keyed_games USING (game_id)
    WHERE value IS NOT NULL
)
GROUP BY {{ levels | join(", ") }}
HAVING min(player) = max(player)
    AND [level_name({{ levels | join("), level_name(") }})] IN [{{ candidates | map("quoted_list") | join(", ") }}];
