-- Two rows mean that the address does not identify one game.
SELECT DISTINCT game_id FROM games WHERE url = $1 LIMIT 2
