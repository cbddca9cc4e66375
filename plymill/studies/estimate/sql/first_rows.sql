-- Needs: value_rows, selected
-- What the first rows say about the cost of summing all of them, and where x lies.
SELECT
    count(DISTINCT row({{ levels | join(", ") }})) AS levels,
    count(*) / greatest(count(DISTINCT (game_id, is_white, stratum, {{ levels | join(", ") }})), 1) AS rows_alike,
    {{ "coalesce(quantile_disc(_x, 0.5) FILTER (isfinite(_x)), 0)" if x else 0 }} AS usual_x
FROM (
    FROM value_rows
--% if months is not none or is_query
    SEMI JOIN selected USING (game_id)
--% endif
    WHERE value IS NOT NULL
    LIMIT {{ rows }}
);
