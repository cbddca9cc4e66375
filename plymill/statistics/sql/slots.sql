{#- Sums the rows of `source` for the jackknife. Each row is summed three times: into the slot of its
    player's group, of its opponent's group, and of the pairing of those two. The body of the call
    lists the sums, and must have `rows` and `n`. -#}
--% macro by_slot(source, keys)
SELECT
--% for key in keys
    {{ key }},
--% endfor
    coalesce(player_group, {{ groups }} + other, {{ 2 * groups }} + pairing) AS slot,
{{ caller() -}}
FROM (
    SELECT *, nullif(opponent_group, player_group) AS other, (player_group + other) % {{ groups }} AS pairing
    FROM {{ source }}
)
GROUP BY {% for key in keys %}{{ key }}, {% endfor %}GROUPING SETS (player_group, other, pairing)
HAVING slot IS NOT NULL;
--% endmacro
