-- Needs: {{ strata }}
-- For each level of `{{ strata }}`: its own sums, and those that it is compared with.
-- Only strata that have both are kept.
--% set key_list = level_keys | join(", ")
CREATE OR REPLACE TEMP VIEW compared AS
WITH levels AS (
    SELECT DISTINCT {{ key_list }}, stratum FROM {{ strata }}
), others AS (
    SELECT levels.*, slot, rows, n, total
    FROM levels
    JOIN {{ strata }} AS other USING (stratum)
    WHERE row(levels.{{ level_keys | join(", levels.") }}) <> row(other.{{ level_keys | join(", other.") }})
--% for key, value in reference.items()
        AND other.{{ key }} = {{ value | quoted }}
--% endfor
)
SELECT *, false AS is_own FROM others
UNION ALL BY NAME
SELECT *, true AS is_own FROM {{ strata }} SEMI JOIN others USING ({{ key_list }}, stratum);
