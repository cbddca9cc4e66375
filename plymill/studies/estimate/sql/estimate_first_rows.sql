-- What the first rows say about the cost of summing all of them.
SELECT
    count(DISTINCT row({{ keys | join(", ") }})) AS levels,
    count(*) / greatest(count(DISTINCT (game_id, is_white, stratum, {{ keys | join(", ") }})), 1) AS rows_alike
FROM (
    FROM estimate_rows
--% if is_filtered
    SEMI JOIN selected USING (game_id)
--% endif
    WHERE value IS NOT NULL
    LIMIT {{ rows }}
);
