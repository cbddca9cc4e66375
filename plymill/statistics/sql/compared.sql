-- For each level of `stratum_sums`: its own sums, and those that it is compared with.
-- Only strata that have both are kept.
--% set key_list = keys | join(", ")
CREATE OR REPLACE TEMP VIEW compared AS
WITH levels AS (
    SELECT DISTINCT {{ key_list }}, stratum FROM stratum_sums
), others AS (
    SELECT levels.*, slot, rows, n, total
    FROM levels
    JOIN stratum_sums AS other USING (stratum)
    WHERE row(levels.{{ keys | join(", levels.") }}) <> row(other.{{ keys | join(", other.") }})
--% for key, value in reference.items()
        AND other.{{ key }} = {{ value | quoted }}
--% endfor
)
SELECT *, false AS is_own FROM others
UNION ALL BY NAME
SELECT *, true AS is_own FROM stratum_sums SEMI JOIN others USING ({{ key_list }}, stratum);
