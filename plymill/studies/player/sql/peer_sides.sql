-- Needs: placed_sides, wanted_bands, own_sides, is_the_player, selected
-- The peers are a seeded random sample of the other games' sides, equally many from each band.
CREATE OR REPLACE TEMP TABLE peer_sides AS
WITH candidates AS (
    SELECT game_id, color, rating_scale, band, draw('peer ' || game_id || color) AS place
    FROM placed_sides
    SEMI JOIN wanted_bands USING (rating_scale, band)
    ANTI JOIN own_sides USING (game_id)
    WHERE skill IS NOT NULL AND NOT is_the_player(player_id)
), between_people AS (
    SELECT game_id, variant FROM selected
    WHERE ('BOT' IN (upper(white_title), upper(black_title))) IS NOT TRUE
)
SELECT unnest(sides, recursive := true)
FROM (
    SELECT min_by({game_id: game_id, color: color}, place, {{ per_band }}) AS sides
    FROM candidates
    JOIN between_people USING (game_id)
    SEMI JOIN wanted_bands USING (rating_scale, band, variant)
    GROUP BY rating_scale, band, variant
);
