-- Needs: selected
-- The keys of the players that --player names.
SELECT player_key(white_id, game_id, true) AS player FROM selected WHERE is_described(white_id)
UNION
SELECT player_key(black_id, game_id, false) FROM selected WHERE is_described(black_id);
