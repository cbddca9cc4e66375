-- Needs: {{ table.needs | join(", ") }}
--% for measure in table.measures
SELECT
    '{{ measure.name }}' AS measure, {{ table.subset }} AS subset, {{ table.level }} AS level, is_own,
    rating_scale, coalesce(band, {{ no_band }}) AS band,
    player_group, opponent_group, weight,
    {{ measure.name }}::DOUBLE AS value, value * value AS square
FROM {{ measure.rows }}
WHERE value IS NOT NULL AND {{ table.condition }}
{{ "UNION ALL" if not loop.last }}
--% endfor
