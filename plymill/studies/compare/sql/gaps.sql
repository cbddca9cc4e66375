-- Needs: ranked_sides
-- By how many percentiles a metric places a player-game above where ACPL places it.
CREATE OR REPLACE TEMP VIEW gaps AS
SELECT
    *,
--% for m in metrics[1:]
    {{ m.sign }} * ("rank({{ m.column }})" - 50) + "rank(acpl)" - 50 AS "gap({{ m.column }})",
--% endfor
FROM ranked_sides;
