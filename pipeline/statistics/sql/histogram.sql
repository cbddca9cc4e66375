-- Quantiles come from counts of tenths, which take no more memory for more rows.
CREATE OR REPLACE TEMP TABLE histogram AS
SELECT level, metric, tenths, sum(n) OVER (whole ORDER BY tenths) / sum(n) OVER whole AS share
FROM (
    SELECT level, metric, tenths, count(*) AS n
    FROM (
        UNPIVOT (
            SELECT {{ split.sql }} AS level, (COLUMNS({{ columns | quoted_list }}) * 10)::INTEGER
            FROM {{ source }}
        ) ON COLUMNS(* EXCLUDE level) INTO NAME metric VALUE tenths
    )
    WHERE level IS NOT NULL
    GROUP BY ALL
)
WINDOW whole AS (PARTITION BY level, metric);

SELECT level, metric, list(tenths ORDER BY tenths) AS tenths, list(share ORDER BY tenths) AS shares
FROM histogram
GROUP BY ALL;
