SELECT
    speed, {{ split.sql }} AS level, own, rival,
--% for label in labels
    label IS NOT DISTINCT FROM '{{ label }}' AS {{ label }},
--% endfor
FROM _graded('sample_steps', '{{ method.name }}')
WHERE counted
