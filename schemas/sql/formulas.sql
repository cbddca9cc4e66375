-- The formulas for one move. `_method(name)` gives a method's parameters as a constant struct, so
-- DuckDB folds away every branch that the method does not take. Names with `_` are internal.

-- `least` and `greatest` ignore NULL, which would turn a missing eval into a bound.
CREATE MACRO _held(x, low, high) AS CASE WHEN x IS NOT NULL THEN least(greatest(x, low), high) END;

CREATE MACRO _logistic(cp, slope) AS 100 / (1 + exp(-slope * cp));

CREATE MACRO _clamped_cp(cp, mate, curve) AS CASE
    WHEN mate IS NULL THEN _held(cp, -curve.clamp_cp, curve.clamp_cp)
    WHEN mate >= 0 THEN curve.mate_cp
    ELSE -curve.mate_cp
END;

CREATE MACRO _win_percent(cp, mate, clamped, curve) AS CASE
    WHEN curve.mate_is_certain AND mate IS NOT NULL THEN if(mate >= 0, 100, 0)
    WHEN curve.beyond_clamp_is_certain AND abs(cp) > curve.clamp_cp THEN if(cp > 0, 100, 0)
    ELSE _logistic(clamped, curve.slope)
END;

CREATE MACRO _accuracy(win_drop, move) AS CASE
    WHEN move.measure <> 'accuracy' THEN NULL
    WHEN win_drop <= 0 THEN 100
    WHEN win_drop > 0 THEN least(
        greatest(move.scale * exp(-move.decay * win_drop) - move."offset" + move.bonus, move.floor),
        100
    )
END;

-- The index has a scale from -1 to 1, on which a change is twice that in win percent.
CREATE MACRO _loss_index(win_drop, move) AS
    CASE WHEN move.measure = 'loss_index' THEN 2 * abs(win_drop) END;

CREATE MACRO _error_label(win_drop, labels) AS CASE
    WHEN win_drop >= labels.blunder THEN 'blunder'
    WHEN win_drop >= labels.mistake THEN 'mistake'
    WHEN win_drop >= labels.inaccuracy THEN 'inaccuracy'
END;

CREATE MACRO _quality_label(cp_loss, is_best, labels) AS CASE
    WHEN labels.good_cp IS NULL THEN NULL
    WHEN is_best THEN 'best'
    WHEN cp_loss < labels.great_cp THEN 'great'
    WHEN cp_loss < labels.good_cp THEN 'good'
    ELSE 'ok'
END;

-- Lichess is lenient about a mate let in or let slip when the margin is large either way.
CREATE MACRO _mate_label(margin_cp) AS CASE
    WHEN margin_cp >= 1000 THEN 'inaccuracy'
    WHEN margin_cp > 700 THEN 'mistake'
    ELSE 'blunder'
END;

-- Unlike its accuracy, Lichess's judgement reads unclamped evals.
CREATE MACRO _lichess_label(cp_before, mate_before, cp_after, mate_after, slope, labels) AS CASE
    WHEN mate_before IS NULL AND mate_after IS NULL
        THEN _error_label(_logistic(cp_before, slope) - _logistic(cp_after, slope), labels)
    WHEN mate_before IS NULL AND mate_after < 0 THEN _mate_label(-cp_before)
    WHEN mate_before > 0 AND mate_after IS NULL THEN _mate_label(cp_after)
    WHEN mate_before > 0 AND mate_after < 0 THEN 'blunder'
END;

-- An eval as centipawns within the method's clamp. `cp` and `mate` are from one side's view, and
-- a `mate` of 0 means that this side has just mated.
CREATE MACRO clamped_cp(cp, mate := NULL, method := 'lichess') AS
    _clamped_cp(cp, mate, _method(method).curve);

-- An eval as that side's win percent, from 0 to 100. The arguments are those of `clamped_cp`.
CREATE MACRO win_percent(cp, mate := NULL, method := 'lichess') AS
    _win_percent(cp, mate, clamped_cp(cp, mate, method), _method(method).curve);

-- A move's accuracy, from the mover's win percent before and after it.
CREATE MACRO move_accuracy(win_before, win_after, method := 'lichess') AS
    _accuracy(win_before - win_after, _method(method).move);

-- A move's loss index, from the mover's win percent before and after it.
CREATE MACRO move_loss_index(win_before, win_after, method := 'mq') AS
    _loss_index(win_before - win_after, _method(method).move);

-- The seconds that a move took, from the mover's clock after their previous move and after this
-- one. NULL if the clock gained more than the increment, as when the opponent gave time.
CREATE MACRO clock_spent(clock_before, clock_after, increment) AS CASE
    WHEN round(clock_before + increment - clock_after, 3) >= 0
        THEN abs(round(clock_before + increment - clock_after, 3))
END;
