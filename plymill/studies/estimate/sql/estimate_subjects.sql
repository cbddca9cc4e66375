-- The players who have all the rows of one of these levels.
SELECT DISTINCT min(player) AS player
FROM (
    SELECT *, if(is_white, white_key, black_key) AS player
    FROM estimate_rows
    JOIN estimate_games USING (game_id)
    WHERE value IS NOT NULL
)
GROUP BY {{ keys | join(", ") }}
HAVING min(player) = max(player)
    AND [level_name({{ keys | join("), level_name(") }})] IN [{{ levels | map("quoted_list") | join(", ") }}];
