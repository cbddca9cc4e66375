-- How much time each side had. A time control is a list of periods, as `_periods_of` gives it, and
-- `move` counts one side's moves from 1. The last period repeats if it has a number of moves.

CREATE OR REPLACE TEMP MACRO start_of_last(periods) AS
    1 + coalesce(list_sum([period.moves FOR period IN periods[1 : len(periods) - 1]]), 0);

-- The first move of the period that this move is in.
CREATE OR REPLACE TEMP MACRO period_start(periods, move) AS CASE
    WHEN move >= start_of_last(periods)
        THEN coalesce(move - (move - start_of_last(periods)) % periods[-1].moves, start_of_last(periods))
    WHEN move > periods[1].moves THEN periods[1].moves + 1
    ELSE 1
END;

CREATE OR REPLACE TEMP MACRO period_seconds(periods, move) AS
    coalesce(_next_period_at(periods, move - 1), periods[1].seconds);

-- All the time that a side gets for its first moves, with their increments.
CREATE OR REPLACE TEMP MACRO seconds_for(periods, moves) AS list_sum([
    _increment_at(periods, move) + if(period_start(periods, move) = move, period_seconds(periods, move), 0)
    FOR move IN generate_series(1, moves)
]);
