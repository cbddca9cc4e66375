-- The drill queue, filtered. An empty list takes everything.
FROM drills
WHERE (len($players) = 0 OR list_contains(_players_called($players::VARCHAR[]), player_id))
    AND (len($speeds) = 0 OR speed IN $speeds::VARCHAR[])
    AND ($since IS NULL AND $until IS NULL OR (analysis, game_id) IN (
        SELECT (analysis, game_id)
        FROM games
        WHERE ($since IS NULL OR _first_day(date, month, tags) >= $since)
            AND ($until IS NULL OR _last_day(date, month, tags) <= $until)
    ))
ORDER BY instructiveness DESC, analysis, game_id, ply
LIMIT $limit
