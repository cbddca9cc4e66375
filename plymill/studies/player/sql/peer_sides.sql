-- Needs: placed_sides, wanted_bands, own_sides, is_the_player, selected, explained_games
-- The peers are a seeded random sample of the other games' sides in each band.
-- The causes layer may cover few of those, so its games are sampled again, for the kinds of error alone.
CREATE OR REPLACE TEMP TABLE peer_sides AS
WITH candidates AS (
    SELECT game_id, color, pool, speed_and_era, band, draw('peer ' || game_id || color) AS place
    FROM placed_sides
    SEMI JOIN wanted_bands USING (speed_and_era, band)
    ANTI JOIN own_sides USING (game_id)
    WHERE skill IS NOT NULL AND NOT is_the_player(player_id)
), between_people AS (
    SELECT game_id, variant FROM selected WHERE NOT _has_bot(white_title, black_title)
), samples AS (
    SELECT
        size,
        min_by({game_id: game_id, color: color}, place, {{ sample.most }}) AS drawn,
        min_by({game_id: game_id, color: color}, place, {{ sample.most }}) FILTER (game_id IN (FROM explained_games))
            AS explained
    FROM candidates
    JOIN between_people USING (game_id)
    JOIN wanted_bands USING (pool, speed_and_era, variant, band)
    GROUP BY pool, speed_and_era, variant, band, size
)
SELECT game_id, color, bool_or(is_drawn) AS is_drawn
FROM (
    SELECT unnest(drawn[:size], recursive := true), true AS is_drawn FROM samples
    UNION ALL
    SELECT unnest(explained[:size], recursive := true), false FROM samples
)
GROUP BY game_id, color;
