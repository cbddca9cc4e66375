-- From the rows of `_steps` to graded moves. No row depends on another, but for `is_critical`.

-- Rows of `_steps`, graded by the method `m`. Each stage names what the next uses more than once.
CREATE MACRO _graded(steps_table, m) AS TABLE
WITH turned AS (
    -- From here on, evals are from the mover's view.
    SELECT
        *,
        _sign * eval_cp AS _cp_after,
        _sign * eval_mate AS _mate_after,
        eval_mate = 0 AS _mates
    FROM query_table(steps_table)
), clamped AS (
    SELECT
        *,
        clamped_cp(_cp_before, _mate_before, m) AS _clamped_before,
        clamped_cp(_cp_after, _mate_after, m) AS _clamped_after
    FROM turned
), curved AS (
    SELECT
        *,
        _win_percent(_cp_before, _mate_before, _clamped_before, m) AS win_percent_before,
        _win_percent(_cp_after, _mate_after, _clamped_after, m) AS win_percent_after,
        _clamped_before - _clamped_after AS _cp_drop
    FROM clamped
), dropped AS (
    SELECT
        *,
        if(_mates, _mating_loss(_clamped_before, m), win_percent_before - win_percent_after)
            AS _win_drop,
        _cp_loss(_clamped_before, _clamped_after, _mates, m) AS cp_loss
    FROM curved
), measured AS (
    SELECT
        *,
        _decayed(_win_drop, m) AS _decay,
        CASE
            WHEN _skip_book(m) AND is_book THEN false
            WHEN _skip_forced(m) AND legal_moves = 1 THEN false
            WHEN _skip_opening(m) AND lichess_phase = 'opening' THEN false
            WHEN ply <= _skip_first_plies(m) THEN false
            WHEN ply > _skip_after_plies(m) THEN false
            WHEN seconds_spent < _skip_faster_than_seconds(m) THEN false
            WHEN abs(_cp_before) >= _skip_decided_cp(m) THEN false
            WHEN _skip_decided_cp(m) IS NOT NULL AND _mate_before IS NOT NULL THEN false
            ELSE _win_drop IS NOT NULL
        END AS counted,
        -- Unlike its accuracy, Lichess's judgement reads unclamped evals.
        CASE
            WHEN _labels_rule(m) = 'lichess'
                AND (_cp_before <> _clamped_before OR _cp_after <> _clamped_after)
                THEN _logistic(_cp_before, m) - _logistic(_cp_after, m)
            ELSE _win_drop
        END AS _judged_drop
    FROM dropped
)
SELECT
    *,
    if(_win_drop <= 0, 0, _win_drop) AS win_loss,
    _accuracy(_win_drop, _decay, m) AS accuracy,
    _loss_index(_win_drop, m) AS loss_index,
    CASE
        WHEN _labels_rule(m) = 'none' OR NOT counted THEN NULL
        WHEN _labels_spare_book(m) AND is_book THEN NULL
        ELSE coalesce(
            CASE
                WHEN _labels_spare_best(m) AND is_best THEN NULL
                WHEN _labels_rule(m) = 'lichess' AND coalesce(_mate_before, _mate_after) IS NOT NULL
                    THEN _mate_label(_cp_before, _mate_before, _cp_after, _mate_after)
                ELSE _error_label(_judged_drop, m)
            END,
            _quality_label(cp_loss, is_best, m)
        )
    END AS label
FROM measured;

CREATE MACRO _is(label, wanted, is_judged) AS
    CASE WHEN is_judged THEN label IS NOT DISTINCT FROM wanted END;

-- Rows of `_graded` with their flags. A move is `_notable` if it passes the thresholds for
-- a critical moment, which are those of the method `c`.
CREATE MACRO _flagged(steps_table, m, c) AS TABLE
SELECT
    *,
    _is(label, 'inaccuracy', counted AND _labels_rule(m) <> 'none') AS is_inaccuracy,
    _is(label, 'mistake', counted AND _labels_rule(m) <> 'none') AS is_mistake,
    _is(label, 'blunder', counted AND _labels_rule(m) <> 'none') AS is_blunder,
    counted AND (
        win_loss >= _critical_min_win_loss(c) OR accuracy < _critical_below_accuracy(c)
    ) IS TRUE AS _notable
FROM _graded(steps_table, m);

-- The same with `is_critical`. A method that limits them for each game needs a second pass and a
-- join, unless the caller has no use for the column. DuckDB drops both when the pass is empty.
-- `c` names another method whose rule for critical moves is used.
CREATE MACRO _reviewed(steps_table, m, wants_critical := true, c := NULL) AS TABLE
SELECT
    flagged.*,
    CASE
        WHEN _critical_at_most(coalesce(c, m)) IS NOT NULL AND wants_critical
            THEN _notable AND list_contains(_worst_plies, ply)
        ELSE _notable
    END AS is_critical
FROM _flagged(steps_table, m, coalesce(c, m)) AS flagged
LEFT JOIN (
    SELECT
        analysis,
        game_id,
        min_by(ply, (-win_loss, ply), coalesce(_critical_at_most(coalesce(c, m)), 1)) AS _worst_plies
    FROM _flagged(steps_table, m, coalesce(c, m))
    WHERE _notable AND _critical_at_most(coalesce(c, m)) IS NOT NULL AND wants_critical
    GROUP BY analysis, game_id
) USING (analysis, game_id);
