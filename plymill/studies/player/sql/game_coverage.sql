-- Needs: sides
SELECT
    count(*) AS games,
    count(skill) AS graded_games,
    count(band) AS rated_games,
    count(opening) AS named_games,
    count(year) AS dated_games,
    count(*) FILTER (could_be_lost_on_time AND NOT are_endings_known) AS unknown_endings,
    (SELECT count(*) FROM sides WHERE is_sampled AND NOT is_own) AS peer_games,
    count(DISTINCT pool) FILTER (band IS NOT NULL) AS pools,
    count(DISTINCT speed) AS speeds,
    count(DISTINCT year) AS years,
    min(known_date) AS first_date,
    max(known_date) AS last_date,
    max(first_day) - min(first_day) AS days,
    max(CASE length(known_date) WHEN 4 THEN 366 WHEN 7 THEN 31 WHEN 10 THEN 1 END) AS vaguest_date,
    mode(speed ORDER BY speed) FILTER (rating IS NOT NULL) AS usual_speed,
    (
        SELECT quantile_disc(rating, 0.5) FROM sides WHERE is_own AND rating IS NOT NULL
        GROUP BY speed ORDER BY count(*) DESC, speed LIMIT 1
    ) AS usual_rating
FROM sides
WHERE is_own;
