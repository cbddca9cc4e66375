-- Needs: sides
-- The openings that the player has most often, with each colour.
CREATE OR REPLACE TEMP TABLE frequent_openings AS
SELECT color, opening
FROM sides
WHERE is_own AND opening IS NOT NULL
GROUP BY color, opening
HAVING count(*) >= {{ least_games }}
QUALIFY row_number() OVER (PARTITION BY color ORDER BY count(*) DESC, opening) <= {{ per_color }};
