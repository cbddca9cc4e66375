-- Needs: value_rows, game_groups
-- Each row with the terms that are summed.
CREATE OR REPLACE TEMP VIEW single_rows AS
SELECT
    {{ levels | join(", ") }}, stratum, value IS NOT NULL AS has_value,
    is_white, white_group, black_group, are_subjects,
    1 AS rows, weight AS n, weight * value AS total, value AS least, value AS most
FROM value_rows
JOIN game_groups USING (game_id);
