-- A random choice of games. Shorter ones hold no move with an eval on both sides.
FROM games WHERE ply_count > 1 ORDER BY md5($seed || game_id) LIMIT $limit
