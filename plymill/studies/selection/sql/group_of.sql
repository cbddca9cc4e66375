-- Needs: selected
-- A player who is in every game is the subject of the study, not one of a sample of players.
SET VARIABLE subject = (
    SELECT player_key(min(name), NULL, NULL)
    FROM (
        SELECT name
        FROM selected, (SELECT unnest([lower(nfc_normalize(white)), lower(nfc_normalize(black))]) FROM (FROM selected LIMIT 1)) AS candidates (name)
        GROUP BY name
        HAVING bool_and(name IN (lower(nfc_normalize(white)), lower(nfc_normalize(black))) IS TRUE)
    )
);

-- The group with which a player is left out. The subject goes with each opponent in turn.
CREATE OR REPLACE TEMP MACRO group_of(player, opponent) AS
    (if(player = getvariable('subject'), opponent, player) % {{ groups }})::SMALLINT;
