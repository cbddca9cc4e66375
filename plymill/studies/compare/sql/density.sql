-- Needs: described_sides
-- The weight of the player-games in each bin of a grid. The bins at the edge hold what lies beyond.
WITH moments AS (
    SELECT
--% for axis, score in [("x", "acpl"), ("y", column)]
        min({{ score }}) AS {{ axis }}_min,
        max({{ score }}) AS {{ axis }}_max,
        exact_mean({{ score }}, weight) AS {{ axis }}_mean,
        sqrt(greatest(exact_mean(pow({{ score }}, 2), weight) - pow({{ axis }}_mean, 2), 0)) AS {{ axis }}_sd,
--% endfor
    FROM described_sides
    WHERE {{ column }} IS NOT NULL
), ranges AS (
    SELECT
        greatest(ceil(least(x_max, x_mean + 3.5 * x_sd) / 40), 1) AS x_step,
        floor(greatest(y_min, y_mean - 3.5 * y_sd)) AS y_low,
        ceil(least(y_max, y_mean + 3.5 * y_sd)) AS y_high,
        greatest(y_high - y_low, 1) / 40 AS y_step
    FROM moments
)
SELECT
    least(floor(acpl / x_step), 39)::INTEGER AS x,
    least(greatest(floor(({{ column }} - y_low) / y_step), 0), 39)::INTEGER AS y,
    x_step, y_low, y_step,
    {{ size }} AS size
FROM described_sides, ranges
WHERE {{ column }} IS NOT NULL
GROUP BY x, y, x_step, y_low, y_step
ORDER BY x, y;
