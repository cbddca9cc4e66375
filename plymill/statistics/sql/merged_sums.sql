SELECT
    {{ keys | join(", ") }}, slot, sum(rows)::BIGINT AS rows, fsum(n) AS n,
--% for term in terms
    fsum("{{ term }}") AS "{{ term }}",
--% endfor
FROM {{ source }}
GROUP BY ALL;
