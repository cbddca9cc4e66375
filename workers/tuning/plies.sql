-- The plies of the games of games.sql, in the same order.
FROM plies SEMI JOIN chosen USING (game_id) ORDER BY md5($seed || game_id), ply
