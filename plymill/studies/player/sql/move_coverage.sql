-- Needs: side_moves
SELECT
    count(DISTINCT side) FILTER (seconds_left IS NOT NULL) AS clocked_games,
    count(DISTINCT side) FILTER (time_trouble IS NOT NULL) AS timed_games,
    count(DISTINCT side) FILTER (is_explained) AS explained_games,
    count(DISTINCT side) FILTER (is_error AND NOT is_explained) AS unexplained_games
FROM side_moves
WHERE is_own;
