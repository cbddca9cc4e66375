SELECT coalesce(sum(rows), 0)::BIGINT AS rows
FROM stratum_sums
ANTI JOIN (
    SELECT DISTINCT stratum FROM compared
) USING (stratum)
WHERE slot < {{ groups }};
