-- What a query derives for parts from before format 3, until `compact` has upgraded them. It uses
-- the macros that workers use, which takes a sort and a join.

-- The rows of `stored.steps_from`, for a table of older plies. They have no `gchess_critical`.
CREATE OR REPLACE MACRO stored.upgraded_steps(plies_table) AS TABLE
SELECT
    {{ step_columns | join(", ") }},
    is_best, _sign, eval_before_cp, eval_before_mate, _cp_before, _mate_before, _lichess_cp_loss,
    NULL AS _gchess_critical, _file
FROM _steps('stored.older_games', plies_table);

CREATE OR REPLACE VIEW stored.upgraded_player_games WITH (defer_binding) AS
WITH older_steps AS (FROM _steps('stored.older_games', 'stored.older_plies'))
FROM _with_game_facts('stored.older_player_games', 'stored.older_games', 'older_steps');
