-- A seeded random number that is the same on every machine.
CREATE OR REPLACE TEMP MACRO draw(text) AS md5_number_lower('{{ seed }}:' || text);

-- Summed as whole multiples of 2^-24, so that neither threads nor file order change a digit.
CREATE OR REPLACE TEMP MACRO exact_sum(x) AS
    sum((x::DOUBLE * 16777216)::{{ "HUGEINT" if weighted else "BIGINT" }})::DOUBLE / 16777216;
CREATE OR REPLACE TEMP MACRO exact_mean(x, w) AS exact_sum(x * w) / exact_sum(w);

CREATE OR REPLACE TEMP MACRO speed_number(speed) AS
    (list_position({{ speeds | quoted_list }}, coalesce(speed, 'unknown')) - 1)::TINYINT;

-- A player without a name is taken to be another one in every game.
CREATE OR REPLACE TEMP MACRO player_key(name, game_id, is_white) AS
    draw(coalesce('player ' || lower(nfc_normalize(name)), game_id || ' ' || is_white));

{{ described_macro }}
