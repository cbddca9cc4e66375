-- Needs: gaps
SELECT
    {{ split.sql }} AS level, scored, player_group, opponent_group, weight,
--% for m in metrics[1:]
    "gap({{ m.column }})", abs("gap({{ m.column }})") AS "distance({{ m.column }})",
--% endfor
FROM gaps
