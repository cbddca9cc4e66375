-- Needs: {{ source }}, histogram
SELECT
    subset, level, player_group, opponent_group, weight,
--% for x in columns
    {{ x }}, {{ x }} * {{ x }} AS "{{ x }}*{{ x }}",
--% for name in quantiles
    ({{ x }} * 10)::INTEGER <= "{{ name }}({{ x }})" AS "{{ x }}<={{ name }}",
--% endfor
--% endfor
FROM (SELECT *, {{ within.sql }} AS subset, {{ split.sql }} AS level FROM {{ source }} WHERE {{ columns[0] }} IS NOT NULL)
JOIN (
    SELECT
        subset, level,
--% for x in columns
--% for name, share in quantiles.items()
        min(tenths) FILTER (metric = '{{ x }}' AND share >= {{ share }}) AS "{{ name }}({{ x }})",
--% endfor
--% endfor
    FROM histogram
    GROUP BY subset, level
) USING (subset, level)
