-- Needs: selected
-- Whether some player has two names, or some name two players.
SELECT count(*) > least(count(DISTINCT id), count(DISTINCT name)) AS has_any
FROM (SELECT white_id AS id, white AS name FROM selected UNION SELECT black_id, black FROM selected)
WHERE id IS NOT NULL;
