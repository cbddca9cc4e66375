-- Needs: duels
-- Decisive games. Equal scores name no side, and count as half right.
SELECT
    speed, scored, player_group, opponent_group, weight,
--% for m in metrics
    (1 + {{ m.column }} * (2 * score - 1)) / 2 AS {{ m.column }},
--% endfor
FROM duels
WHERE score <> 0.5
