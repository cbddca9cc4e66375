-- Needs: described_sides
-- The player-games whose source states an accuracy. Each site computes its own.
CREATE OR REPLACE TEMP TABLE stated AS
SELECT
    sides.* REPLACE (round(site_accuracy::DOUBLE, 3) AS site_accuracy),
    CASE
        WHEN url LIKE '%chess.com/%' THEN 'chess.com'
        WHEN url LIKE '%lichess.org/%' THEN 'lichess'
        ELSE 'other'
    END AS site,
--% for m in metrics if m.measure == "accuracy"
    {{ m.column }} - site_accuracy AS "gap({{ m.column }})",
    abs({{ m.column }} - site_accuracy) AS "distance({{ m.column }})",
--% endfor
FROM described_sides AS sides
JOIN (SELECT game_id, url FROM games) USING (game_id)
WHERE site_accuracy IS NOT NULL;
