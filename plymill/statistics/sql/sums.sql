--% extends "statistics/sql/slots.sql"
--% block rows
    FROM (
{{ rows | indent(8, first=true) }}
    )
    WHERE {{ keys | join(" IS NOT NULL AND ") }} IS NOT NULL
{%- endblock %}
--% block sums
    count(*) AS rows,
    {{ size }} AS n,
--% for term in terms
--% if weighted
    exact_sum(weight * "{{ term }}"::DOUBLE) AS "{{ term }}",
--% else
    {{ "sum" if term in flags else "exact_sum" }}("{{ term }}")::DOUBLE AS "{{ term }}",
--% endif
--% endfor
--% endblock
