-- What a ply takes from its neighbours and its game. Workers store these columns with the plies, so
-- a query runs this file only for parts that an earlier release wrote.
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

-- What any table of plies gives with no neighbour. `_sign` turns White's view into the mover's.
CREATE MACRO _with_sign(plies_table) AS TABLE
SELECT *, uci = best_uci AS is_best, if(color = 'white', 1, -1) AS _sign
FROM query_table(plies_table);

-- Each ply with what no method changes, such as the eval before it and the time that it took.
CREATE MACRO _steps(games_table, plies_table) AS TABLE
WITH neighbours AS (
    SELECT
        *,
        lag(eval_cp) OVER game AS _last_cp,
        lag(eval_mate) OVER game AS _last_mate,
        lag(eval_cp, 2) OVER game AS _second_last_cp,
        lag(eval_mate, 2) OVER game AS _second_last_mate,
        lag(clock_seconds, 2) OVER game AS _own_last_clock,
        ply > 1 AND lag(contains(san, 'x')) OVER game AS opponent_captured
    FROM _with_sign(plies_table)
    WINDOW game AS (PARTITION BY analysis, game_id ORDER BY ply)
), timed AS (
    SELECT
        p.*,
        if(ply = 1, start_eval_cp, _last_cp) AS eval_before_cp,
        if(ply = 1, start_eval_mate, _last_mate) AS eval_before_mate,
        _sign * eval_before_cp AS _cp_before,
        _sign * eval_before_mate AS _mate_before,
        -- Lichess's clamped evals after this ply and the two before, from the mover's view.
        clamped_cp(_sign * eval_cp, _sign * eval_mate) AS _after_move,
        clamped_cp(_cp_before, _mate_before) AS _before_move,
        CASE
            WHEN ply = 2 THEN clamped_cp(_sign * start_eval_cp, _sign * start_eval_mate)
            WHEN ply > 2 THEN clamped_cp(_sign * _second_last_cp, _sign * _second_last_mate)
        END AS _before_last_move,
        if(color = 'white', white, black) AS mover,
        if(color = 'white', white_elo, black_elo) AS mover_rating,
        speed AS game_speed,
        date AS game_date,
        _first_move + (ply - 1 + _black_starts) // 2 AS move_number,
        CASE WHEN ply > 2 THEN _own_last_clock END AS clock_before_seconds,
        CASE
            WHEN if(color = 'white', white_berserk, black_berserk) THEN 0
            -- Lichess stops the clock at mate without adding the increment.
            WHEN eval_mate = 0 AND _on_lichess THEN 0
            WHEN _periods IS NOT NULL THEN _increment_at(_periods, (ply + 1) // 2)
            ELSE increment_seconds
        END AS _increment,
        -- Whole milliseconds, so that 0.4 seconds is not a hair less.
        ((clock_before_seconds + _increment - clock_seconds) * 1000)::BIGINT AS _clock_drop,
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
            -- A FEN ends with the number of the move.
            coalesce(try_cast(split_part(start_fen, ' ', 6) AS INTEGER), 1) AS _first_move,
            (split_part(start_fen, ' ', 2) IS NOT DISTINCT FROM 'b')::INTEGER AS _black_starts,
            url LIKE '%//lichess.org/________' AS _on_lichess,
            _periods_of(time_control, if('time_control_in_minutes' IN flags, 60, 1)) AS _periods
        FROM query_table(games_table)
    ) USING (analysis, game_id)
)
SELECT
    *,
    -- A clock that gained more than the increment was given time, and says nothing.
    coalesce(elapsed_seconds, CASE WHEN _milliseconds >= 0 THEN _milliseconds / 1000 END)
        AS seconds_spent,
    _cp_loss(_before_move, _after_move, eval_mate = 0, 'lichess') AS _lichess_cp_loss,
    _cp_loss(-_before_last_move, -_before_move, _mate_before = 0, 'lichess') AS opponent_cp_loss
FROM timed;
