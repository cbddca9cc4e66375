-- Needs: {{ source }}
SELECT
    {% for key in keys %}{{ key }}, {% endfor %}player_group, opponent_group, weight,
--% for x in terms
    "{{ x }}",
--% endfor
--% for x, y in products
    "{{ x }}"::DOUBLE * "{{ y }}" AS "{{ x }}*{{ y }}",
--% endfor
FROM {{ source }}
