-- The drill queue, filtered. An empty list takes everything, and names may be in any case.
FROM drills
WHERE (len($players) = 0 OR _name_key(player) IN [_name_key(name) FOR name IN $players::VARCHAR[]])
    AND (len($speeds) = 0 OR speed IN $speeds::VARCHAR[])
    AND ($since IS NULL AND $until IS NULL OR (analysis, game_id) IN (
        SELECT (analysis, game_id)
        FROM games
        WHERE ($since IS NULL OR _first_day(date, month, tags) >= $since)
            AND ($until IS NULL OR _last_day(date, month, tags) <= $until)
    ))
ORDER BY instructiveness DESC, analysis, game_id, ply
LIMIT $limit
