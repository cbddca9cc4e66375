-- Needs: value_rows
-- How the rows of a query fit the lake's games.
SELECT
    count(is_known) AS rows,
    count(DISTINCT (game_id, is_white)) FILTER (is_known) AS sides,
    count(*) FILTER (is_known AND is_white IS NULL) AS without_color,
    count(*) FILTER (is_known IS NULL) AS without_game
FROM value_rows
LEFT JOIN (SELECT game_id, true AS is_known FROM games) USING (game_id);
