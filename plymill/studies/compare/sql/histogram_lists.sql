-- Needs: histogram
SELECT
    subset, level, metric,
    list(tenths ORDER BY tenths) AS tenths, list(share ORDER BY tenths) AS shares
FROM histogram
GROUP BY ALL;
