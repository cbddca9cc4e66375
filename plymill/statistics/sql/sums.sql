--% from "statistics/sql/slots.sql" import by_slot with context
WITH terms AS (
    FROM (
{{ rows | indent(8, first=true) }}
    )
--% if keys
    WHERE {{ keys | join(" IS NOT NULL AND ") }} IS NOT NULL
--% endif
)
--% call by_slot("terms", keys)
    count(*) AS rows,
    {{ size }} AS n,
--% for term in terms
--% if weighted
    exact_sum(weight * "{{ term }}"::DOUBLE) AS "{{ term }}",
--% else
    {{ "sum" if term in flags else "exact_sum" }}("{{ term }}")::DOUBLE AS "{{ term }}",
--% endif
--% endfor
--% endcall
