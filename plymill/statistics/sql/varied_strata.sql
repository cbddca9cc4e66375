-- Needs: {{ strata }}
-- The sums of those strata of each level in which x takes more than one value.
--% set key_list = level_keys | join(", ")
CREATE OR REPLACE TEMP VIEW varied_strata AS
FROM {{ strata }}
SEMI JOIN (
    SELECT {{ key_list }}, stratum FROM {{ strata }} GROUP BY ALL HAVING min(least_x) < max(most_x)
) USING ({{ key_list }}, stratum);
