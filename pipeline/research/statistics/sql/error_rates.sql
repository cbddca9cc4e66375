SELECT
    speed, {{ split.sql }} AS level, own, rival, weight,
--% for label in labels
    label IS NOT DISTINCT FROM '{{ label }}' AS {{ label }},
--% endfor
FROM _graded('sample_steps', '{{ method.name }}')
WHERE counted
