-- Ratings of other pools are on other scales, so they count as unknown.
UPDATE shared SET white_elo = NULL, black_elo = NULL WHERE NOT ({{ in_pool }});
