-- Needs: own_sides
-- The players who have the name. The page needs exactly one.
SELECT player_id, count(*) AS games, _fullest(player) AS name FROM own_sides GROUP BY player_id ORDER BY player_id;
