-- The games of one analysis that the connection sees, and how many of them a layer covers.
SELECT
    (SELECT count(*) FROM stored.layer_games WHERE layer = $layer AND analysis = $analysis),
    (SELECT count(*) FROM stored.games WHERE analysis = $analysis);
