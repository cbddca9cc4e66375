-- Needs: {{ source }}
-- Quantiles come from counts of tenths, which take no more memory for more rows.
CREATE OR REPLACE TEMP TABLE histogram AS
SELECT
    subset, level, metric, tenths,
    sum(n) OVER (whole ORDER BY tenths) / sum(n) OVER whole AS share
FROM (
    SELECT subset, level, metric, tenths, {{ size }} AS n
    FROM (
        UNPIVOT (
            SELECT
                {{ within.sql }} AS subset, {{ split.sql }} AS level, weight,
                (COLUMNS({{ columns | quoted_list }}) * 10)::INTEGER
            FROM {{ source }}
        ) ON COLUMNS(* EXCLUDE (subset, level, weight)) INTO NAME metric VALUE tenths
    )
    WHERE level IS NOT NULL
    GROUP BY ALL
)
WINDOW whole AS (PARTITION BY subset, level, metric);
