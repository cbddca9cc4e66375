-- Needs: side_steps, time_controls, clock_macros
-- Many clocks add a period's time only when the old time runs out, although the player has it from
-- the control on. These are the moves before which the clock has not yet risen.
CREATE OR REPLACE TEMP TABLE unshown_time AS
WITH moves AS (
    SELECT
        *,
        (ply + 1) // 2 AS move,
        period_start(periods, move) AS start,
        -- The minute allows for readings that were taken a little early or late.
        max(move) FILTER (clock_seconds > clock_before_seconds + _increment_at(periods, move) + 60) OVER (
            PARTITION BY side ORDER BY ply ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS last_rise
    FROM side_steps
    JOIN time_controls USING (side)
    WHERE periods[1].moves IS NOT NULL
)
SELECT side, ply, period_seconds(periods, move) AS unshown_seconds
FROM moves
-- A clock that counts moves can be one ahead of the score sheet.
WHERE start > 1 AND (last_rise >= start - 2) IS NOT TRUE;
