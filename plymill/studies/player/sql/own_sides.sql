-- Needs: placed_sides, is_the_player, selected
-- The player's own side of each of their games.
CREATE OR REPLACE TEMP TABLE own_sides AS
WITH own_games AS (FROM selected WHERE is_the_player(white_id) OR is_the_player(black_id))
SELECT
    game_id, color, player_id, pool, rating_scale, band,
    if(color = 'white', white, black) AS player,
    if(color = 'white', black_id, white_id) AS opponent_id
FROM placed_sides('own_games')
WHERE is_the_player(player_id);
