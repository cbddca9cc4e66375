-- Needs: side_sums, sides{{ ", " ~ table.also_needs | join(", ") if table.also_needs }}
-- A row for each side, measure and level, with the terms that peers.py needs.
-- Sides that were sampled only for the kinds of error (not `is_sampled`) count in no other table.
WITH of_levels AS (
    SELECT side, measure, {{ table.level }} AS level, exact_sum(value) AS value, sum(size)::DOUBLE AS size
    FROM side_sums
    JOIN sides USING (side)
    WHERE measure IN {{ table.measures | map(attribute="key") | list | quoted_list }}
        {{- " AND is_sampled" if table.measures != kinds }}
    GROUP BY ALL
)
SELECT
    measure, is_own, {{ table.subset }} AS subset, level, rating_scale, coalesce(band, {{ no_band }}) AS band,
    player_group, opponent_group, weight,
    value, size, size / weight AS unweighted_size,
    value * value AS "value*value", size * value AS "size*value", size * size AS "size*size",
--% for condition in conditions
    size * sides.{{ condition }} AS {{ condition }},
    value * sides.{{ condition }} AS "{{ condition }}*value",
--% for other in conditions
    size * sides.{{ condition }} * sides.{{ other }} AS "{{ condition }}*{{ other }}",
--% endfor
--% endfor
FROM of_levels
JOIN sides USING (side)
