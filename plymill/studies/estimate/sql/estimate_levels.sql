-- The levels in the order of their values, and not of their names.
SELECT
    [level_name({{ keys | join("), level_name(") }})] AS names,
    {{ "level_1::DOUBLE" if is_numeric else "NULL" }} AS number
FROM (SELECT DISTINCT {{ keys | join(", ") }} FROM estimate_sums WHERE has_value)
ORDER BY {{ keys | join(", ") }}
LIMIT {{ limit }};
