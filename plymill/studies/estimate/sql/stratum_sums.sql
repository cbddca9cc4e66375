-- Needs: slot_sums, level_name
-- The sums of the rows that have a value, with each level as its name.
CREATE OR REPLACE TEMP VIEW stratum_sums AS
SELECT level_name(COLUMNS('^level_.*')), * EXCLUDE ({{ levels | join(", ") }})
FROM slot_sums
WHERE has_value;
