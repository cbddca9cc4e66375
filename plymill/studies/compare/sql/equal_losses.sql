-- Needs: sample_steps
-- Moves that lost about the same number of centipawns, with no mate in sight before or after.
SELECT
    size, {{ split.sql }} AS level, player_group, opponent_group, weight,
--% for m in methods
    move_{{ m.move.measure }}(
        win_percent(cp, method := '{{ m.name }}'), win_percent(cp - lost, method := '{{ m.name }}'), '{{ m.name }}'
    ) AS "score({{ m.name }})",
--% endfor
FROM (
    SELECT *, _cp_before AS cp, _cp_before - _sign * eval_cp AS lost
    FROM sample_steps
), unnest({{ sizes | list }}) AS sizes (size)
WHERE 100 * abs(lost - size) <= {{ tolerance }} * size
