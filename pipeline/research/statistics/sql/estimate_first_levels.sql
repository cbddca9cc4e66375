-- The levels of the first rows. If those are too many, there is no need to read the rest.
SELECT DISTINCT {{ keys | join(", ") }}
FROM (FROM estimate_rows SEMI JOIN estimate_games USING (game_id) WHERE value IS NOT NULL LIMIT {{ rows }});
