-- Needs: {{ strata }}
-- For each level of `{{ strata }}`: its own sums, and those of the reference level. Only strata
-- that have both are kept. Their difference is the slope on an x that is 1 for the level's own rows.
--% set key_list = level_keys | join(", ")
CREATE OR REPLACE TEMP VIEW compared AS
WITH marked AS (
    SELECT *, [{{ key_list }}] = {{ reference | quoted_list }} AS is_reference FROM {{ strata }}
), of_reference AS (
    SELECT levels.*, slot, rows, n, total
    FROM (SELECT DISTINCT {{ key_list }}, stratum FROM marked WHERE NOT is_reference) AS levels
    JOIN (FROM marked WHERE is_reference) USING (stratum)
)
SELECT *, false AS is_own, 0 AS x, 0 AS xx, 0 AS xy FROM of_reference
UNION ALL BY NAME
SELECT {{ key_list }}, stratum, slot, rows, n, total, true AS is_own, n AS x, n AS xx, total AS xy
FROM {{ strata }}
SEMI JOIN of_reference USING ({{ key_list }}, stratum);
