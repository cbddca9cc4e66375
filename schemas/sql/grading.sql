-- From plies to graded moves.
--
-- Windows here and in scoring.sql never use a row beyond the current game, even where they could
-- see one. That lets a batch, whose rows are in order already, run them without a sort.

-- The periods of a time control such as `40/5400+30:1800+30`; NULL if it has only one.
CREATE MACRO _periods_of(time_control, unit) AS CASE
    WHEN regexp_full_match(time_control, '\d{1,4}/[\d.+]+(:[\d./+]+){0,2}') THEN [
        {
            moves: try_cast(regexp_extract(period, '^(\d+)/', 1) AS INTEGER),
            seconds: try_cast(regexp_extract(period, '^(?:\d+/)?([\d.]+)', 1) AS DOUBLE) * unit,
            increment: coalesce(try_cast(regexp_extract(period, '\+(.*)', 1) AS DOUBLE), 0)
        }
        FOR period IN string_split(time_control, ':')
    ]
END;

-- The last period repeats.
CREATE MACRO _increment_at(periods, move) AS CASE
    WHEN move <= periods[1].moves THEN periods[1].increment
    WHEN len(periods) = 3 AND move <= periods[1].moves + periods[2].moves THEN periods[2].increment
    ELSE periods[-1].increment
END;

-- The time of the latest period that a player has earned by this move, after the first.
CREATE MACRO _next_period_at(periods, move) AS CASE
    WHEN len(periods) = 3 AND move >= periods[1].moves + periods[2].moves THEN periods[3].seconds
    WHEN move >= periods[1].moves THEN periods[least(2, len(periods))].seconds
END;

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
), timed AS (
    SELECT
        p.*,
        if(ply = 1, start_eval_cp, _last_cp) AS eval_before_cp,
        if(ply = 1, start_eval_mate, _last_mate) AS eval_before_mate,
        if(color = 'white', white, black) AS mover,
        if(color = 'white', white_elo, black_elo) AS mover_rating,
        speed AS game_speed,
        CASE
            WHEN if(color = 'white', white_berserk, black_berserk) THEN 0
            -- Lichess stops the clock at mate without adding the increment.
            WHEN eval_mate = 0 AND _on_lichess THEN 0
            WHEN _periods IS NOT NULL THEN _increment_at(_periods, (ply + 1) // 2)
            ELSE increment_seconds
        END AS _increment,
        -- Whole milliseconds, so that 0.4 seconds is not a hair less.
        ((_own_last_clock + _increment - clock_seconds) * 1000)::BIGINT AS _clock_drop,
        -- Some clocks add a period's time at the control, and some when the old time runs out.
        if(
            _clock_drop < 0 AND _periods IS NOT NULL,
            _clock_drop + _next_period_at(_periods, (ply + 1) // 2) * 1000,
            _clock_drop
        ) AS _milliseconds
    FROM neighbours AS p
    JOIN (
        SELECT
            *,
            url LIKE '%//lichess.org/________' AS _on_lichess,
            _periods_of(time_control, if('time_control_in_minutes' IN flags, 60, 1)) AS _periods
        FROM query_table(games_table)
    ) USING (analysis, game_id)
)
SELECT
    *,
    -- A clock that gained more than the increment was given time, and says nothing.
    coalesce(elapsed_seconds, CASE WHEN ply > 2 AND _milliseconds >= 0 THEN _milliseconds / 1000 END)
        AS seconds_spent,
    uci = best_uci AS is_best,
    if(color = 'white', 1, -1) AS _sign
FROM timed;

-- Rows of `_steps`, graded by the method `m`. Each stage names what the next uses more than once.
CREATE MACRO _graded(steps_table, m) AS TABLE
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
        clamped_cp(_cp_before, _mate_before, m) AS _clamped_before,
        clamped_cp(_cp_after, _mate_after, m) AS _clamped_after
    FROM turned
), curved AS (
    SELECT
        *,
        _win_percent(_cp_before, _mate_before, _clamped_before, m) AS win_percent_before,
        _win_percent(_cp_after, _mate_after, _clamped_after, m) AS win_percent_after,
        _clamped_before - _clamped_after AS _cp_drop,
        CASE WHEN NOT _skip_mating_move(m) AND _clamped_before IS NOT NULL THEN 0 END AS _mating_loss
    FROM clamped
), dropped AS (
    SELECT
        *,
        if(_mates, _mating_loss, win_percent_before - win_percent_after) AS _win_drop,
        if(_mates, _mating_loss, _held(_cp_drop, 0, _move_loss_cap_cp(m))) AS cp_loss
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

-- Rows of `_steps` as an analyst sees them.
CREATE MACRO _reviewed(steps_table, m) AS TABLE
WITH noted AS (
    SELECT
        *,
        counted AND (
            win_loss >= _critical_min_win_loss(m) OR accuracy < _critical_below_accuracy(m)
        ) IS TRUE AS _notable
    FROM _graded(steps_table, m)
)
SELECT
    COLUMNS('^[^_].*'),
    _is(label, 'inaccuracy', counted AND _labels_rule(m) <> 'none') AS is_inaccuracy,
    _is(label, 'mistake', counted AND _labels_rule(m) <> 'none') AS is_mistake,
    _is(label, 'blunder', counted AND _labels_rule(m) <> 'none') AS is_blunder,
    CASE
        WHEN _critical_at_most(m) IS NULL THEN _notable
        ELSE _notable AND _critical_at_most(m) >= row_number() OVER (
            PARTITION BY analysis, game_id ORDER BY _notable DESC, win_loss DESC, ply
        )
    END AS is_critical
FROM noted;
