-- Needs: scored_positions
SELECT subset, level, list([fold, cp, n, points] ORDER BY fold, cp) AS counts
FROM (
    SELECT
        {{ subset }} AS subset, {{ split.sql }} AS level, fold, cp,
        {{ size }} AS n, exact_sum(weight * score) AS points
    FROM scored_positions
    GROUP BY ALL
)
WHERE level IS NOT NULL
GROUP BY ALL
ORDER BY ALL;
