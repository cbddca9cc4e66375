-- Needs: keyed_games, group_of
-- The groups with which each side of a game is left out. A subject is a player whom a level is
-- about. Subjects are not a sample, so their rows are clustered by opponent.
CREATE OR REPLACE TEMP VIEW game_groups AS
SELECT
    game_id,
    weight,
    list_contains({{ subjects }}::UBIGINT[], white_key) AS is_white_subject,
    list_contains({{ subjects }}::UBIGINT[], black_key) AS is_black_subject,
    is_white_subject AND is_black_subject AS are_subjects,
    group_of(if(is_white_subject, black_key, white_key), black_key) AS white_group,
    group_of(if(is_black_subject, white_key, black_key), white_key) AS black_group
FROM keyed_games;
