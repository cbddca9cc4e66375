-- Needs: keyed_games
-- A move that has an eval, but no value because its eval is of the other kind.
SELECT 1
FROM {{ source }}
WHERE {{ condition }} AND {{ value }} IS NULL AND {{ column }} IS NULL AND {{ other }} IS NOT NULL
    AND is_described(player_id) AND game_id IN (SELECT game_id FROM keyed_games)
LIMIT 1;
