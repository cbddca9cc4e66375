{#- The rows of `source`, with the mid-rank from 0 to 100 of each of `columns` within its stratum.
    The ranks come from counts of the values to three decimals. A NULL has no rank. -#}
--% macro with_ranks(source, columns, stratum="false")
WITH
--% for column in columns
ranks_{{ loop.index }} AS (
    SELECT
        stratum, thousandths,
        100 * (sum(n) OVER (whole ORDER BY thousandths) - n / 2) / sum(n) OVER whole AS rank
    FROM (
        SELECT {{ stratum }} AS stratum, ({{ column }} * 1000)::BIGINT AS thousandths, {{ size }} AS n
        FROM {{ source }} WHERE {{ column }} IS NOT NULL GROUP BY ALL
    )
    WINDOW whole AS (PARTITION BY stratum)
){{ "," if not loop.last }}
--% endfor
SELECT
    s.*,
--% for column in columns
    r{{ loop.index }}.rank AS "rank({{ column }})",
--% endfor
FROM {{ source }} AS s
--% for column in columns
--% set r = "r" ~ loop.index
LEFT JOIN ranks_{{ loop.index }} AS {{ r }}
    ON {{ r }}.stratum = {{ stratum }} AND {{ r }}.thousandths = ({{ column }} * 1000)::BIGINT
--% endfor
--% endmacro
