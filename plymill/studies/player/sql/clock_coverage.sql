-- Needs: side_moves
SELECT
    count(DISTINCT game_id) FILTER (seconds_left IS NOT NULL) AS clocked_games,
    count(DISTINCT game_id) FILTER (time_trouble IS NOT NULL) AS timed_games
FROM side_moves
WHERE is_own;
