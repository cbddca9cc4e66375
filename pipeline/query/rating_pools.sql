SELECT {{ pool }} AS pool, count(*) AS games
FROM {{ games }}
WHERE coalesce(white_elo, black_elo) IS NOT NULL
GROUP BY pool
ORDER BY games DESC, pool;
