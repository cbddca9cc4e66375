-- Needs: single_rows
-- The same, with the rows that share their keys and groups already added up.
CREATE OR REPLACE TEMP VIEW merged_rows AS
SELECT
    * EXCLUDE (rows, n, total, least, most),
    count(*) AS rows, sum(n) AS n, sum(total) AS total, min(least) AS least, max(most) AS most
FROM single_rows
GROUP BY ALL;
