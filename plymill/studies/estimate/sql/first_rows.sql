-- Needs: value_rows, selected
-- What the first rows say about the cost of summing all of them.
SELECT
    count(DISTINCT row({{ levels | join(", ") }})) AS levels,
    count(*) / greatest(count(DISTINCT (game_id, is_white, stratum, {{ levels | join(", ") }})), 1) AS rows_alike
FROM (
    FROM value_rows
--% if months is not none
    SEMI JOIN selected USING (game_id)
--% endif
    WHERE value IS NOT NULL
    LIMIT {{ rows }}
);
