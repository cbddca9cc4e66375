-- Needs: duels
SELECT
    {{ split.sql }} AS level, scored, player_group, opponent_group, weight,
--% for a, b in pairs
    {{ a.column }} * {{ b.column }} < 0 AS "{{ a.column }}/{{ b.column }}",
--% endfor
FROM duels
