-- Needs: sides, side_steps, clock_macros
CREATE OR REPLACE TEMP TABLE time_controls AS
WITH stated AS (
    SELECT
        side,
        coalesce(
            _periods_of(time_control, if('time_control_in_minutes' IN flags, 60, 1)),
            [{
                moves: NULL,
                -- Berserk takes away the increment, and half the time unless that is under 40 increments.
                seconds: base_seconds / if(is_berserk AND base_seconds >= 40 * increment_seconds, 2, 1),
                increment: if(is_berserk, 0, increment_seconds)
            }]
        ) AS periods
    FROM sides
    WHERE speed <> 'correspondence' AND side IN (SELECT side FROM side_steps WHERE clock_before_seconds IS NOT NULL)
)
SELECT
    *,
    -- Lichess, too, tells the speeds apart by what a game of 40 moves allows.
    seconds_for(periods, 40) AS allowed_seconds,
    seconds_for(periods, 20) - _increment_at(periods, 20) AS seconds_before_move_20
FROM stated
WHERE periods[1].seconds > 0 OR periods[1].increment > 0;
