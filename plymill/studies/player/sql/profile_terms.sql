--% for measure in measures
SELECT
    '{{ measure.name }}' AS measure, {{ subset }} AS subset, {{ level }} AS level, is_own,
    rating_scale, coalesce(band, {{ no_band }}) AS band,
    player_group, opponent_group, weight,
    {{ measure.name }}::DOUBLE AS value, value * value AS square
FROM profile_{{ measure.rows }}
WHERE value IS NOT NULL AND {{ condition }}
{{ "UNION ALL" if not loop.last }}
--% endfor
