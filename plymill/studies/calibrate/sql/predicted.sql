-- Needs: scored_positions, slopes
-- White's score in each position by the fitted, the held-out and the published curve.
CREATE OR REPLACE TEMP VIEW predicted AS
SELECT
    *,
    1 / (1 + exp(-slope * cp)) AS fitted,
    1 / (1 + exp(-unseen[fold + 1] * cp)) AS held_out,
    win_percent(cp, method := '{{ method.name }}') / 100 AS published
FROM (SELECT *, {{ subset }} AS subset, {{ split.sql }} AS level FROM scored_positions)
LEFT JOIN slopes USING (subset, level);
