-- Needs: sides
SELECT
    count(*) FILTER (is_own) AS games,
    count(skill) FILTER (is_own) AS graded_games,
    count(rating) FILTER (is_own) AS rated_games,
    count(opening) FILTER (is_own) AS named_games,
    count(*) FILTER (is_own AND could_be_lost_on_time AND NOT are_endings_known) AS unknown_endings,
    count(*) FILTER (NOT is_own) AS peer_games,
    count(DISTINCT split_part(rating_scale, ' ', 1)) FILTER (is_own) AS sites,
    count(DISTINCT speed) FILTER (is_own) AS speeds,
    min(date) FILTER (is_own) AS first_day,
    max(date) FILTER (is_own) AS last_day
FROM sides;
