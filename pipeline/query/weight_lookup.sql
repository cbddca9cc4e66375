-- Each listed game's weight, under the key that `player_games` looks it up by.
WITH members AS (SELECT analysis, game_id, weight FROM stored.members)
SELECT hash(analysis, game_id) AS key, sample_weight FROM stored.sample_weights('members') ORDER BY key;
