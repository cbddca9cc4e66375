-- The drill queue of one player, whose name may be in any case, or of everyone.
FROM drills
WHERE $player::VARCHAR IS NULL OR lower(player) = lower($player)
ORDER BY instructiveness DESC, analysis, game_id, ply
LIMIT $limit
