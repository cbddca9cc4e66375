-- Needs: slot_sums
SELECT
    coalesce(sum(rows) FILTER (NOT has_value), 0)::BIGINT AS rows_without_value,
    min(least) AS least,
    max(most) AS most
FROM slot_sums
WHERE slot < {{ groups }};
