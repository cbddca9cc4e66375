{#- The frame of a query that sums rows for the jackknife. Each row is summed three times: into the
    slot of its player's group, of its opponent's group, and of the pairing of those two. -#}
WITH terms AS (
{% block rows %}{% endblock %}
)
SELECT
    {{ keys | join(", ") }},
    coalesce(player_group, {{ groups }} + other, {{ 2 * groups }} + pairing) AS slot,
{% block sums %}{% endblock -%}
FROM (
    SELECT *, nullif(opponent_group, player_group) AS other, (player_group + other) % {{ groups }} AS pairing
    FROM terms
)
GROUP BY {{ keys | join(", ") }}, GROUPING SETS (player_group, other, pairing)
HAVING slot IS NOT NULL;
