-- A seeded random number that is the same on every machine.
CREATE OR REPLACE TEMP MACRO draw(text) AS md5_number_lower('{{ seed }}:' || text);

-- Summed as whole multiples of 2^-24, so that neither threads nor file order change a digit.
CREATE OR REPLACE TEMP MACRO exact_sum(x) AS
    sum((x::DOUBLE * 16777216)::{{ "HUGEINT" if weighted else "BIGINT" }})::DOUBLE / 16777216;
CREATE OR REPLACE TEMP MACRO exact_mean(x, w) AS exact_sum(x * w) / exact_sum(w);

CREATE OR REPLACE TEMP MACRO speed_number(speed) AS
    (list_position({{ speeds | quoted_list }}, coalesce(speed, 'unknown')) - 1)::TINYINT;

-- Nobody is taken to be another player in every game. Leaving out Lichess's name keeps the seeded
-- groups, and so the intervals, that earlier releases gave.
CREATE OR REPLACE TEMP MACRO player_key(player_id, game_id, is_white) AS
    draw(coalesce('player ' || replace(player_id, 'lichess.org:', ''), game_id || ' ' || is_white));

{{ described_macro }}
