-- Needs: own_sides
SELECT count(*) AS games, mode(player ORDER BY player) AS name FROM own_sides;
