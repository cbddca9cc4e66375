-- Needs: selected
-- A player who is in every game is the subject of the study, not one of a sample of players.
SET VARIABLE subject = (
    SELECT player_key(min(id), NULL, NULL)
    FROM (
        SELECT id
        FROM selected, (SELECT unnest([white_id, black_id]) FROM (FROM selected LIMIT 1)) AS candidates (id)
        GROUP BY id
        HAVING bool_and(id IN (white_id, black_id) IS TRUE)
    )
);

-- The group with which a player is left out. The subject goes with each opponent in turn.
CREATE OR REPLACE TEMP MACRO group_of(player, opponent) AS
    (if(player = getvariable('subject'), opponent, player) % {{ groups }})::SMALLINT;
