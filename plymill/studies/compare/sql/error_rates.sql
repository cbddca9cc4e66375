SELECT
    speed,
    {{ split.sql }} AS level,
    {{ stratum }} AS stratum,
    player_group, opponent_group, weight,
--% for label in labels
    label IS NOT DISTINCT FROM '{{ label }}' AS {{ label }},
--% endfor
FROM _graded('sample_steps', '{{ method.name }}')
WHERE counted AND is_described
