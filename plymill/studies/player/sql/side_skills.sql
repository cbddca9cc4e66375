-- Needs: side_moves
-- A game's skill, from the moves that were not made in a lost position.
CREATE OR REPLACE TEMP VIEW side_skills AS
SELECT side, _game_skill(skill) AS skill_until_lost FROM side_moves WHERE NOT is_lost GROUP BY side;
