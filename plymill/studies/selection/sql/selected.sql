-- A seeded random number that is the same on every machine.
CREATE TEMP MACRO draw(text) AS md5_number_lower('{{ seed }}:' || text);

-- Summed as whole multiples of 2^-24, so that neither threads nor file order change a digit.
CREATE TEMP MACRO exact_sum(x) AS
    sum((x::DOUBLE * 16777216)::{{ "HUGEINT" if weighted else "BIGINT" }})::DOUBLE / 16777216;
CREATE TEMP MACRO exact_mean(x, w) AS exact_sum(x * w) / exact_sum(w);

CREATE TEMP MACRO speed_number(speed) AS
    (list_position({{ speeds | quoted_list }}, coalesce(speed, 'unknown')) - 1)::TINYINT;

-- A player without a name is taken to be another one in every game.
CREATE TEMP MACRO player_key(name, game_id, is_white) AS
    draw(coalesce('player ' || lower(nfc_normalize(name)), game_id || ' ' || is_white));

{{ described_macro }}

CREATE TEMP VIEW selected AS
--% if has_members
SELECT games.*, {{ "weight" if weighted else "1::TINYINT AS weight" }}, white_sampled, black_sampled
FROM (FROM games WHERE {{ condition }}) AS games
JOIN members USING (game_id);
--% else
SELECT *, 1::TINYINT AS weight FROM games WHERE {{ condition }};
--% endif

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
CREATE TEMP MACRO group_of(player, opponent) AS
    (if(player = getvariable('subject'), opponent, player) % {{ groups }})::SMALLINT;

SELECT
    (SELECT count(*) FROM {{ "members" if has_members else "games" }}) AS graded_games,
    count(*) AS games,
    count(*) FILTER ('BOT' IN (upper(white_title), upper(black_title))) AS bot_games,
    count(*) FILTER (len([f FOR f IN flags IF starts_with(f, 'lichess_')]) > 0) AS faulty_games,
    getvariable('subject') IS NOT NULL AS has_subject
FROM selected;
