CREATE OR REPLACE TEMP MACRO level_name(level) AS coalesce(level::VARCHAR, {{ unknown | quoted }});

CREATE OR REPLACE TEMP VIEW stratum_sums AS
SELECT level_name(COLUMNS('^level_.*')), stratum, slot, rows, n, total
FROM estimate_sums
WHERE has_value;

SELECT
    coalesce(sum(rows) FILTER (NOT has_value), 0)::BIGINT AS rows_without_value,
    min(least) AS least,
    max(most) AS most
FROM estimate_sums
WHERE slot < {{ groups }};
