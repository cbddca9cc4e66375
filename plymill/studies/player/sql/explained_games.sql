-- The games that the causes layer covers. It has no rows for a game without errors, so such a game
-- is left out. To take those in would add them for all peers, however few are covered.
CREATE OR REPLACE TEMP TABLE explained_games AS
SELECT DISTINCT game_id FROM stored.causes WHERE {{ player.has_causes }};
