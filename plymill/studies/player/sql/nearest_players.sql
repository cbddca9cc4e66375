SELECT min(name) AS name
FROM (SELECT unnest([white, black]) AS name FROM games)
WHERE jaro_winkler_similarity(lower(name), lower({{ name | quoted }})) >= 0.75
    OR contains(lower(name), lower({{ name | quoted }}))
GROUP BY _name_key(name)
ORDER BY max(jaro_winkler_similarity(lower(name), lower({{ name | quoted }}))) DESC, count(*) DESC, 1
LIMIT {{ count }};
