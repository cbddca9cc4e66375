-- The plies and the built-in scores, of parts of any format. A part of format 3 stores every column.
-- For older ones, pipeline/upgrade/older_parts.sql derives the rest.

-- A table of plies, under the connection's book.
CREATE OR REPLACE MACRO stored.marked(plies_table) AS TABLE
--% if has_book
SELECT p.* REPLACE (p.ply <= b.book_plies AS is_book)
FROM query_table(plies_table) AS p
JOIN stored.book_plies AS b USING (analysis, game_id);
--% else
FROM query_table(plies_table);
--% endif

-- The rows of `_steps`, for the current parts' plies in one table and the older parts' in another.
CREATE OR REPLACE MACRO stored.steps_from(current_table, older_table) AS TABLE
WITH steps AS (
    SELECT
        {{ step_columns | join(", ") }},
        is_best,
        _sign,
        _sign * mover_cp_before AS eval_before_cp,
        _sign * mover_mate_before AS eval_before_mate,
        mover_cp_before AS _cp_before,
        mover_mate_before AS _mate_before,
        cp_loss AS _lichess_cp_loss,
        gchess_critical AS _gchess_critical,
        _file
    FROM _with_sign(current_table)
--% if has_older
    UNION ALL
    FROM stored.upgraded_steps(older_table)
--% endif
)
FROM stored.marked('steps');

-- Whether every part stores the method's `is_critical`.
CREATE OR REPLACE MACRO stored.has_critical(m) AS m = 'gchess' AND {{ not has_older }};

CREATE OR REPLACE VIEW stored.steps WITH (defer_binding) AS
FROM stored.steps_from('stored.current_plies', 'stored.older_plies');

-- The steps of some games. The others are left out first, in case there is a sort.
CREATE OR REPLACE MACRO stored.steps_of(games_table) AS TABLE
WITH current_plies AS (
    FROM stored.current_plies SEMI JOIN query_table(games_table) USING (game_id)
), older_plies AS (
    FROM stored.older_plies SEMI JOIN query_table(games_table) USING (game_id)
)
FROM stored.steps_from('current_plies', 'older_plies');

CREATE OR REPLACE VIEW stored.bounded WITH (defer_binding) AS FROM _bounded('stored.steps', 'stored.plies');

-- `player_games` as it is stored, with NULL in the columns that older parts lack.
CREATE OR REPLACE VIEW stored.scores WITH (defer_binding) AS
--% if has_older
FROM stored.older_player_games
UNION ALL BY NAME
--% endif
FROM stored.current_player_games;

-- Whether the analysis's stored `engine_match_rate` is set aside for that of the top moves layer.
CREATE OR REPLACE MACRO stored.rates_need_top_moves(name) AS
    list_contains({{ rated_by_top_moves | quoted_list }}::VARCHAR[], name);

CREATE OR REPLACE VIEW stored.player_games WITH (defer_binding) AS
--% if rated_by_top_moves
SELECT sides.* REPLACE (
    if(stored.rates_need_top_moves(analysis), {{ "_rate" if has_top_moves else "NULL" }}, engine_match_rate)
        AS engine_match_rate
)
--% endif
FROM (
--% if has_older
    SELECT * EXCLUDE (_file), _file FROM stored.upgraded_player_games
--% endif
--% if has_older and has_current
    UNION ALL
--% endif
--% if has_current or not has_older
    FROM stored.current_player_games
--% endif
) AS sides
--% if rated_by_top_moves and has_top_moves
-- The GROUP BY shows DuckDB that the join repeats no row, so an aggregate can skip it.
LEFT JOIN (
    SELECT analysis, game_id, color, any_value(engine_match_rate) AS _rate
    FROM stored.match_rates
    GROUP BY analysis, game_id, color
) USING (analysis, game_id, color)
--% endif
;
