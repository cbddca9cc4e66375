-- Needs: selected
-- The keys of the players that --player names.
SELECT player_key(white, game_id, true) AS player FROM selected WHERE is_described(white)
UNION
SELECT player_key(black, game_id, false) FROM selected WHERE is_described(black);
