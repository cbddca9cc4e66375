WITH terms AS (
{{ rows | indent(4, first=true) }}
)
--% set key_list = keys | join(", ")
SELECT
    {{ key_list }},
    coalesce(player_group, {{ groups }} + other, {{ 2 * groups }} + pairing) AS slot,
    count(*) AS rows,
    {{ size }} AS n,
--% for term in terms
--% if weighted
    exact_sum(weight * "{{ term }}"::DOUBLE) AS "{{ term }}",
--% else
    {{ "sum" if term in flags else "exact_sum" }}("{{ term }}")::DOUBLE AS "{{ term }}",
--% endif
--% endfor
FROM (
    SELECT *, nullif(opponent_group, player_group) AS other, (player_group + other) % {{ groups }} AS pairing
    FROM terms
    WHERE {{ keys | join(" IS NOT NULL AND ") }} IS NOT NULL
)
GROUP BY {{ key_list }}, GROUPING SETS (player_group, other, pairing)
HAVING slot IS NOT NULL;
