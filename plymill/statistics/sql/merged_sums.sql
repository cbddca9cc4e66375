-- Needs: {{ source }}
-- A table of sums by slot, added up over the keys that are not listed.
SELECT
    {{ keys | join(", ") }}, slot, sum(rows)::BIGINT AS rows, fsum(n) AS n,
--% for term in terms
    fsum("{{ term }}") AS "{{ term }}",
--% endfor
FROM {{ source }}
GROUP BY ALL;
