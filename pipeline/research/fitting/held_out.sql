-- Each metric's weighted error on the held-out players. ACPL predicts by a line through its rank,
-- which is fitted on the others.
WITH ranked AS (
    SELECT
        rating, weight, is_held_out, {{ column }} AS strength,
        sum(weight) OVER (ORDER BY acpl) - sum(weight) OVER (PARTITION BY acpl) / 2 AS acpl_rank
    FROM (SELECT game_id, color, acpl, {{ column }} FROM player_games)
    JOIN fit_sides USING (game_id, color)
), means AS (
    SELECT weighted_avg(rating, weight) AS mean_rating, weighted_avg(acpl_rank, weight) AS mean_rank
    FROM ranked
    WHERE NOT is_held_out
), line AS (
    SELECT
        sum(weight * (acpl_rank - mean_rank) * (rating - mean_rating))
            / sum(weight * pow(acpl_rank - mean_rank, 2)) AS slope
    FROM ranked, means
    WHERE NOT is_held_out
)
SELECT
    metric,
    1 - sum(weight * pow(rating - guess, 2)) / sum(weight * pow(rating - mean_rating, 2)) AS r2,
    weighted_avg(abs(rating - guess), weight) AS mean_error
FROM ranked, means, line, (
    VALUES
        (1, '{{ column }}', strength),
        (2, 'acpl', mean_rating + slope * (acpl_rank - mean_rank)),
        (3, 'mean rating', mean_rating)
) AS guesses (number, metric, guess)
WHERE is_held_out
GROUP BY number, metric
ORDER BY number;
