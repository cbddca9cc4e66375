SELECT
    left(games.white, 22) AS white,
    left(games.black, 22) AS black,
    games.result,
    round(w.accuracy_lichess, 1) AS white_accuracy,
    round(b.accuracy_lichess, 1) AS black_accuracy,
    round(w.acpl) AS white_acpl,
    round(b.acpl) AS black_acpl
FROM games
JOIN player_games w ON w.game_id = games.game_id AND w.color = 'white'
JOIN player_games b ON b.game_id = games.game_id AND b.color = 'black'
ORDER BY games.dump, games.byte_offset
LIMIT 40
