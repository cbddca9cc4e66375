SELECT 1 FROM games WHERE list_has_any([white_id, black_id], _players_called([$1::VARCHAR])) LIMIT 1
