-- Each metric's error on the held-out players. ACPL predicts by a line through its rank, which is
-- fitted on the others.
WITH ranked AS (
    SELECT
        rating, is_held_out, {{ column }} AS strength,
        percent_rank() OVER (ORDER BY acpl) AS acpl_rank
    FROM (SELECT game_id, color, acpl, {{ column }} FROM player_games)
    JOIN fit_sides USING (game_id, color)
), line AS (
    SELECT
        regr_intercept(rating, acpl_rank) AS intercept,
        regr_slope(rating, acpl_rank) AS slope,
        avg(rating) AS mean
    FROM ranked
    WHERE NOT is_held_out
)
SELECT
    metric,
    1 - sum(pow(rating - guess, 2)) / sum(pow(rating - mean, 2)) AS r2,
    avg(abs(rating - guess)) AS mean_error
FROM ranked, line, (
    VALUES (1, '{{ column }}', strength), (2, 'acpl', intercept + slope * acpl_rank), (3, 'mean rating', mean)
) AS guesses (number, metric, guess)
WHERE is_held_out
GROUP BY number, metric
ORDER BY number;
