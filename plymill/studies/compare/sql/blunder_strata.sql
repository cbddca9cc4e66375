-- Needs: error_sums
-- Each move is compared with moves of its own speed. It counts for that speed and for all speeds.
CREATE OR REPLACE TEMP VIEW blunder_strata AS
SELECT subset, level, (subset, speed, stratum) AS stratum, slot, rows, n, blunder AS total
FROM (SELECT *, unnest([{{ all_speeds | quoted }}, {{ speeds | quoted_list }}[speed + 1]]) AS subset FROM error_sums);
