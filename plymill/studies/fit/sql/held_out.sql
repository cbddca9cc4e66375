-- Each metric's weighted error on the held-out players. A strength is a guess of the rating itself.
-- Other metrics predict by a line through their rank, which is fitted on the other players.
WITH scores AS (
    UNPIVOT (
        SELECT rating, weight, is_held_out, {{ method.score_column }}, acpl, 0 AS "mean rating"
        FROM (SELECT game_id, color, acpl, {{ method.score_column }} FROM player_games)
        JOIN fit_sides USING (game_id, color)
    ) ON {{ method.score_column }}, acpl, "mean rating" INTO NAME metric VALUE score
), ranked AS (
    SELECT
        *,
        sum(weight) OVER (PARTITION BY metric ORDER BY score)
            - sum(weight) OVER (PARTITION BY metric, score) / 2 AS rank
    FROM scores
), means AS (
    SELECT metric, weighted_avg(rating, weight) AS mean_rating, weighted_avg(rank, weight) AS mean_rank
    FROM ranked
    WHERE NOT is_held_out
    GROUP BY metric
), lines AS (
    SELECT
        metric,
        sum(weight * (rank - mean_rank) * (rating - mean_rating))
            / sum(weight * pow(rank - mean_rank, 2)) AS slope
    FROM ranked JOIN means USING (metric)
    WHERE NOT is_held_out
    GROUP BY metric
), guesses AS (
    SELECT
        *,
        CASE
            WHEN metric = 'mean rating' THEN mean_rating
            WHEN starts_with(metric, 'strength_') THEN score
            ELSE mean_rating + slope * (rank - mean_rank)
        END AS guess
    FROM ranked JOIN means USING (metric) JOIN lines USING (metric)
    WHERE is_held_out
)
SELECT
    metric,
    1 - sum(weight * pow(rating - guess, 2)) / sum(weight * pow(rating - mean_rating, 2)) AS r2,
    weighted_avg(abs(rating - guess), weight) AS mean_error
FROM guesses
GROUP BY metric
ORDER BY metric = 'mean rating', metric = 'acpl';
