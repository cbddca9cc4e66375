SELECT
    {{ keys }}, own, rival, weight,
--% for x in terms
    "{{ x }}",
--% endfor
--% for x, y in products
    "{{ x }}"::DOUBLE * "{{ y }}" AS "{{ x }}*{{ y }}",
--% endfor
FROM {{ source }}
