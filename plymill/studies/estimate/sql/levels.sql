-- Needs: slot_sums, level_name
-- The levels in the order of their values, and not of their names.
SELECT
    [level_name({{ levels | join("), level_name(") }})] AS names,
    {{ "level_1::DOUBLE" if is_numeric else "NULL" }} AS number
FROM (SELECT DISTINCT {{ levels | join(", ") }} FROM slot_sums WHERE has_value)
ORDER BY {{ levels | join(", ") }}
LIMIT {{ limit }};
