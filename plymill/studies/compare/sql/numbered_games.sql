-- Needs: ply_games
-- The games whose moves are read. Sorting moves by a number is much faster than by a game's id.
CREATE OR REPLACE TEMP TABLE numbered_games AS
SELECT
    game_id,
    (row_number() OVER (ORDER BY game_id))::INTEGER AS game_number,
    speed_number(speed) AS speed,
    is_described(white_id) AS is_white_described,
    is_described(black_id) AS is_black_described,
    white_group, black_group, weight
FROM ply_games;
