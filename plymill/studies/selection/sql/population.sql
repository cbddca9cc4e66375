-- Needs: members, selected
-- How many games the selected ones stand for. NULL if the chance of some game is not known.
SELECT CASE WHEN count(*) = count(weight) THEN sum(weight) END AS games
FROM members
SEMI JOIN selected USING (game_id);
