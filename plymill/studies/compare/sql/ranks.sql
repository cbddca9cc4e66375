-- Mid-ranks from 0 to 100 within each stratum, from counts of the values to three decimals.
--% for column in columns
CREATE OR REPLACE TEMP TABLE {{ name }}_{{ loop.index }} AS
SELECT
    stratum, thousandths,
    100 * (sum(n) OVER (whole ORDER BY thousandths) - n / 2) / sum(n) OVER whole AS rank
FROM (
    SELECT {{ stratum }} AS stratum, ({{ column }} * 1000)::BIGINT AS thousandths, {{ size }} AS n
    FROM {{ source }} GROUP BY ALL
)
WINDOW whole AS (PARTITION BY stratum);
--% endfor

CREATE OR REPLACE TEMP VIEW {{ name }} AS
SELECT
    s.*,
--% for column in columns
    r{{ loop.index }}.rank AS "rank({{ column }})",
--% endfor
FROM {{ source }} AS s
--% for column in columns
--% set r = "r" ~ loop.index
JOIN {{ name }}_{{ loop.index }} AS {{ r }}
    ON {{ r }}.stratum = {{ stratum }} AND {{ r }}.thousandths = ({{ column }} * 1000)::BIGINT
--% endfor
;
