-- From plies to graded moves.

-- Each ply with what no method changes: the eval before it, and the time that it took.
CREATE MACRO _steps(games_table, plies_table) AS TABLE
WITH neighbours AS (
    SELECT
        *,
        lag(eval_cp) OVER game AS _last_cp,
        lag(eval_mate) OVER game AS _last_mate,
        lag(clock_seconds, 2) OVER game AS _own_last_clock
    FROM query_table(plies_table)
    WINDOW game AS (PARTITION BY analysis, game_id ORDER BY ply)
)
SELECT
    p.* EXCLUDE (_last_cp, _last_mate, _own_last_clock),
    if(p.ply = 1, g.start_eval_cp, p._last_cp) AS eval_before_cp,
    if(p.ply = 1, g.start_eval_mate, p._last_mate) AS eval_before_mate,
    coalesce(
        p.elapsed_seconds,
        clock_spent(
            p._own_last_clock,
            p.clock_seconds,
            CASE
                WHEN if(p.color = 'white', g.white_berserk, g.black_berserk) THEN 0
                ELSE g.increment_seconds
            END
        )
    ) AS seconds_spent,
    p.uci = p.best_uci AS is_best,
    if(p.color = 'white', 1, -1) AS _sign,
    p.lichess_phase::ENUM('opening', 'middlegame', 'endgame') AS _phase
FROM neighbours AS p
JOIN query_table(games_table) AS g USING (analysis, game_id);

-- Rows of `_steps`, graded by a method.
CREATE MACRO _graded(steps_table, method_name) AS TABLE
WITH turned AS (
    -- The one place where evals turn from White's view to the mover's.
    SELECT
        *,
        _sign * eval_before_cp AS _cp_before,
        _sign * eval_before_mate AS _mate_before,
        _sign * eval_cp AS _cp_after,
        _sign * eval_mate AS _mate_after,
        eval_mate IS NOT DISTINCT FROM 0 AS _mates
    FROM query_table(steps_table)
), clamped AS (
    SELECT
        *,
        clamped_cp(_cp_before, _mate_before, method_name) AS _clamped_before,
        clamped_cp(_cp_after, _mate_after, method_name) AS _clamped_after,
        _mates AND _method(method_name).skip.mating_move AS _ignored
    FROM turned
), curved AS (
    SELECT
        *,
        _win_percent(_cp_before, _mate_before, _clamped_before, _method(method_name).curve)
            AS win_percent_before,
        _win_percent(_cp_after, _mate_after, _clamped_after, _method(method_name).curve)
            AS win_percent_after,
        _clamped_before IS NOT NULL AND _clamped_after IS NOT NULL AS _evaluated
    FROM clamped
), dropped AS (
    SELECT
        *,
        CASE WHEN _evaluated AND NOT _ignored
            THEN if(_mates, 0, win_percent_before - win_percent_after)
        END AS _win_drop,
        CASE WHEN _evaluated AND NOT _ignored THEN least(
            if(_mates, 0, greatest(_clamped_before - _clamped_after, 0)),
            _method(method_name).move.loss_cap_cp
        ) END AS cp_loss,
        _evaluated AND NOT _ignored AND (
            _method(method_name).skip.book AND is_book
            OR _method(method_name).skip.forced AND legal_moves = 1
            OR _method(method_name).skip.opening AND _phase = 'opening'
            OR ply <= _method(method_name).skip.first_plies
            OR seconds_spent < _method(method_name).skip.faster_than_seconds
            OR _method(method_name).skip.decided_cp IS NOT NULL AND (
                _mate_before IS NOT NULL OR abs(_cp_before) >= _method(method_name).skip.decided_cp
            )
        ) IS NOT TRUE AS counted
    FROM curved
)
SELECT
    *,
    CASE WHEN _win_drop > 0 THEN _win_drop WHEN _win_drop <= 0 THEN 0 END AS win_loss,
    _accuracy(_win_drop, _method(method_name).move) AS accuracy,
    _loss_index(_win_drop, _method(method_name).move) AS loss_index,
    CASE
        WHEN _method(method_name).labels.rule = 'none' OR NOT counted THEN NULL
        WHEN _method(method_name).labels.spare_book AND is_book THEN NULL
        ELSE coalesce(
            CASE
                WHEN _method(method_name).labels.spare_best AND is_best THEN NULL
                WHEN _method(method_name).labels.rule = 'lichess' THEN _lichess_label(
                    _cp_before, _mate_before, _cp_after, _mate_after,
                    _method(method_name).curve.slope, _method(method_name).labels
                )
                ELSE _error_label(_win_drop, _method(method_name).labels)
            END,
            _quality_label(cp_loss, is_best, _method(method_name).labels)
        )
    END AS label
FROM dropped;

-- Rows of `_steps` as an analyst sees them.
CREATE MACRO _reviewed(steps_table, method_name) AS TABLE
WITH noted AS (
    SELECT
        *,
        counted AND (
            win_loss >= _method(method_name).critical.min_win_loss
            OR accuracy < _method(method_name).critical.below_accuracy
        ) IS TRUE AS _notable
    FROM _graded(steps_table, method_name)
)
SELECT
    COLUMNS('^[^_].*'),
    _notable AND CASE
        WHEN _method(method_name).critical.at_most IS NULL THEN true
        ELSE _method(method_name).critical.at_most >= row_number() OVER (
            PARTITION BY analysis, game_id ORDER BY _notable DESC, win_loss DESC, ply
        )
    END AS is_critical
FROM noted;
