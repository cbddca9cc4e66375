-- Needs: placed_sides, wanted_bands, own_sides, selected, explained_games
-- The peers are a seeded random sample of the other games' sides in each band.
-- The causes layer may cover few of those, so its games are sampled again, for the kinds of error alone.
CREATE OR REPLACE TEMP TABLE peer_sides AS
WITH other_games AS (
    FROM selected
    ANTI JOIN own_sides USING (game_id)
    WHERE NOT _has_bot(white_title, black_title) AND ply_count > 1
        AND (white_elo // {{ band_width }} IN (SELECT band FROM wanted_bands) OR black_elo // {{ band_width }} IN (SELECT band FROM wanted_bands))
), candidates AS (
    SELECT rating_scale, band, size, game_id, {game_id: game_id, color: color} AS side, draw('peer ' || game_id || color) AS place
    FROM placed_sides('other_games')
    JOIN wanted_bands USING (rating_scale, band)
), samples AS (
    SELECT
        rating_scale,
        band,
        min_by(side, place, {{ sample.most }})[:size] AS sampled,
        (min_by(side, place, {{ sample.most }}) FILTER (game_id IN (FROM explained_games)))[:size] AS explained
    FROM candidates
    GROUP BY rating_scale, band, size
)
SELECT game_id, color, rating_scale, band, bool_or(is_sampled) AS is_sampled
FROM (
    SELECT rating_scale, band, unnest(sampled, recursive := true), true AS is_sampled FROM samples
    UNION ALL
    SELECT rating_scale, band, unnest(explained, recursive := true), false FROM samples
)
GROUP BY ALL;
