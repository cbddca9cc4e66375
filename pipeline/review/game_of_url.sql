-- Two rows mean that the address is no sure way to tell.
SELECT DISTINCT game_id FROM games WHERE url = $1 LIMIT 2
