-- Needs: {{ strata }}, compared
-- How many rows are in strata that have nothing to compare.
SELECT coalesce(sum(rows), 0)::BIGINT AS rows
FROM {{ strata }}
ANTI JOIN (
    SELECT DISTINCT stratum FROM compared
) USING (stratum)
WHERE slot < {{ groups }};
