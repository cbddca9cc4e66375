-- Needs: slot_sums
SELECT
    coalesce(sum(rows) FILTER (NOT has_value), 0)::BIGINT AS rows_without_value,
--% if x
    min(least_x) FILTER (has_value) AS least_x,
    max(most_x) FILTER (has_value) AS most_x,
--% endif
    min(least) AS least,
    max(most) AS most
FROM slot_sums
WHERE slot < {{ groups }};
