-- Needs: sides
-- Each game with both sides scored: 1 where a metric says that White played better, -1 for Black.
CREATE OR REPLACE TEMP TABLE duels AS
SELECT
    w.player_group, w.opponent_group, w.weight, w.speed, w.ply_count, w.score, w.scored & b.scored AS scored,
    (w.decided_share + b.decided_share) / 2 AS decided_share,
--% for m in metrics
    sign({{ m.sign }} * (w.{{ m.column }} - b.{{ m.column }})) AS {{ m.column }},
--% endfor
FROM (FROM sides WHERE is_white) AS w
JOIN (FROM sides WHERE NOT is_white) AS b USING (game_id);
