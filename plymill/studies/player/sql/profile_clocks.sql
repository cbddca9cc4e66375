-- How much time each side had. A time control is a list of periods, as `_periods_of` gives it, and
-- `move` counts one side's moves from 1. The last period repeats if it has a number of moves.

CREATE TEMP MACRO start_of_last(periods) AS
    1 + coalesce(list_sum([period.moves FOR period IN periods[1 : len(periods) - 1]]), 0);

-- The first move of the period that this move is in.
CREATE TEMP MACRO period_start(periods, move) AS CASE
    WHEN move >= start_of_last(periods)
        THEN coalesce(move - (move - start_of_last(periods)) % periods[-1].moves, start_of_last(periods))
    WHEN move > periods[1].moves THEN periods[1].moves + 1
    ELSE 1
END;

CREATE TEMP MACRO period_seconds(periods, move) AS
    coalesce(_next_period_at(periods, move - 1), periods[1].seconds);

-- All the time that a side gets for its first moves, with their increments.
CREATE TEMP MACRO seconds_for(periods, moves) AS list_sum([
    _increment_at(periods, move) + if(period_start(periods, move) = move, period_seconds(periods, move), 0)
    FOR move IN generate_series(1, moves)
]);

CREATE TEMP TABLE profile_time_controls AS
WITH stated AS (
    SELECT
        game_id,
        color,
        coalesce(
            _periods_of(time_control, if('time_control_in_minutes' IN flags, 60, 1)),
            [{
                moves: NULL,
                -- Berserk takes away the increment, and half the time unless that is under 40 increments.
                seconds: base_seconds / if(is_berserk AND base_seconds >= 40 * increment_seconds, 2, 1),
                increment: if(is_berserk, 0, increment_seconds)
            }]
        ) AS periods
    FROM profile_sides
    WHERE speed <> 'correspondence'
)
SELECT
    *,
    -- Lichess, too, tells the speeds apart by what a game of 40 moves allows.
    seconds_for(periods, 40) AS allowed_seconds,
    seconds_for(periods, 20) - _increment_at(periods, 20) AS seconds_before_move_20
FROM stated
WHERE periods[1].seconds > 0 OR periods[1].increment > 0;

-- Many clocks add a period's time only when the old time runs out, although the player has it from
-- the control on. These are the moves before which the clock has not yet risen.
CREATE TEMP TABLE profile_unshown_time AS
WITH moves AS (
    SELECT
        *,
        (ply + 1) // 2 AS move,
        period_start(periods, move) AS start,
        -- The minute allows for readings that were taken a little early or late.
        max(move) FILTER (clock_seconds > clock_before_seconds + _increment_at(periods, move) + 60) OVER (
            PARTITION BY game_id, color ORDER BY ply ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS last_rise
    FROM profile_steps
    JOIN profile_time_controls USING (game_id, color)
    WHERE periods[1].moves IS NOT NULL
)
SELECT game_id, ply, period_seconds(periods, move) AS unshown_seconds
FROM moves
-- A clock that counts moves can be one ahead of the score sheet.
WHERE start > 1 AND (last_rise >= start - 2) IS NOT TRUE;
