SELECT _fullest(name) AS name
FROM (SELECT unnest([white, black]) AS name, unnest([white_id, black_id]) AS player_id FROM games)
WHERE jaro_winkler_similarity(lower(name), lower({{ name | quoted }})) >= 0.75
    OR contains(lower(name), lower({{ name | quoted }}))
GROUP BY player_id
HAVING player_id IS NOT NULL
ORDER BY max(jaro_winkler_similarity(lower(name), lower({{ name | quoted }}))) DESC, count(*) DESC, 1
LIMIT {{ count }};
