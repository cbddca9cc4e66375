-- The games that the causes layer covers. It is empty if none of them is the player's.
CREATE OR REPLACE TEMP TABLE explained_games AS
SELECT game_id FROM stored.layer_games WHERE layer = {{ causes_layer | quoted }} AND {{ player.has_causes }};
