-- The drill queue, filtered. An empty list takes everything, and names may be in any case.
FROM drills
WHERE (len($players) = 0 OR _name_key(player) IN [_name_key(name) FOR name IN $players::VARCHAR[]])
    AND (len($speeds) = 0 OR speed IN $speeds::VARCHAR[])
    AND ($since IS NULL OR date >= $since)
    AND ($until IS NULL OR date <= $until)
ORDER BY instructiveness DESC, analysis, game_id, ply
LIMIT $limit
