-- The share of player-games in each bin of a grid. The bins at the edge hold what lies beyond them.
WITH ranges AS (
    SELECT
        greatest(ceil(least(max(acpl), avg(acpl) + 3.5 * stddev_pop(acpl)) / 40), 1) AS x_step,
        floor(greatest(min({{ column }}), avg({{ column }}) - 3.5 * stddev_pop({{ column }}))) AS y_low,
        ceil(least(max({{ column }}), avg({{ column }}) + 3.5 * stddev_pop({{ column }}))) AS y_high,
        greatest(y_high - y_low, 1) / 40 AS y_step
    FROM sides
)
SELECT
    least(floor(acpl / x_step), 39)::INTEGER AS x,
    least(greatest(floor(({{ column }} - y_low) / y_step), 0), 39)::INTEGER AS y,
    x_step, y_low, y_step,
    {{ "count(*)" if ignore_weights else size }} AS size
FROM sides, ranges
GROUP BY x, y, x_step, y_low, y_step
ORDER BY x, y;
