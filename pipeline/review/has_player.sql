SELECT 1 FROM games WHERE lower($1) IN (lower(white), lower(black)) LIMIT 1
