-- Needs: placed_sides, is_the_player, selected
-- The player's own side of each of their games.
CREATE OR REPLACE TEMP TABLE own_sides AS
SELECT game_id, color, player, player_id, opponent_id, pool, speed_and_era, band, variant
FROM (FROM placed_sides WHERE is_the_player(player_id))
JOIN (SELECT game_id, variant FROM selected) USING (game_id);
