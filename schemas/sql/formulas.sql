-- The formulas for one move. Each key of a method file is a macro of the method's name `m`:
-- `slope` under `[curve]` is `_curve_slope(m)`. DuckDB folds these to constants, and with them every
-- branch that the method does not take. Names that start with `_` are internal.

-- Not `least` and `greatest`: they ignore NULL, which would turn a missing eval into a bound.
CREATE MACRO _held(x, low, high) AS CASE WHEN x < low THEN low WHEN x > high THEN high ELSE x END;

CREATE MACRO _logistic(cp, m) AS 100 / (1 + exp(-_curve_slope(m) * cp));

CREATE MACRO _win_percent(cp, mate, clamped, m) AS CASE
    WHEN _curve_mate_is_certain(m) AND mate IS NOT NULL THEN if(mate >= 0, 100, 0)
    WHEN _curve_beyond_clamp_is_certain(m) AND mate IS NULL AND cp <> clamped THEN if(cp > 0, 100, 0)
    ELSE _logistic(clamped, m)
END;

-- A mating move loses nothing, unless the method skips it.
CREATE MACRO _mating_loss(clamped_before, m) AS
    CASE WHEN NOT _skip_mating_move(m) AND clamped_before IS NOT NULL THEN 0 END;

CREATE MACRO _cp_loss(clamped_before, clamped_after, mates, m) AS if(
    mates,
    _mating_loss(clamped_before, m),
    _held(clamped_before - clamped_after, 0, _move_loss_cap_cp(m))
);

CREATE MACRO _decayed(win_drop, m) AS
    _move_scale(m) * exp(-_move_decay(m) * abs(win_drop)) - _move_offset(m) + _move_bonus(m);

CREATE MACRO _accuracy(win_drop, decayed, m) AS CASE
    WHEN _move_measure(m) <> 'accuracy' THEN NULL
    WHEN decayed > 100 THEN 100
    WHEN win_drop <= 0 THEN 100
    WHEN decayed < _move_floor(m) THEN _move_floor(m)
    ELSE decayed
END;

-- The index has a scale from -1 to 1, on which a change is twice that in win percent.
CREATE MACRO _loss_index(win_drop, m) AS
    CASE WHEN _move_measure(m) = 'loss_index' THEN 2 * abs(win_drop) END;

CREATE MACRO _error_label(win_drop, m) AS CASE
    WHEN win_drop >= _labels_blunder(m) THEN 'blunder'
    WHEN win_drop >= _labels_mistake(m) THEN 'mistake'
    WHEN win_drop >= _labels_inaccuracy(m) THEN 'inaccuracy'
END;

CREATE MACRO _quality_label(cp_loss, is_best, m) AS CASE
    WHEN _labels_good_cp(m) IS NULL THEN NULL
    WHEN is_best THEN 'best'
    WHEN cp_loss < _labels_great_cp(m) THEN 'great'
    WHEN cp_loss < _labels_good_cp(m) THEN 'good'
    ELSE 'ok'
END;

-- Lichess is lenient about a mate let in or let slip when the margin is large either way.
CREATE MACRO _margin_label(margin_cp) AS CASE
    WHEN margin_cp >= 1000 THEN 'inaccuracy'
    WHEN margin_cp > 700 THEN 'mistake'
    ELSE 'blunder'
END;

CREATE MACRO _mate_label(cp_before, mate_before, cp_after, mate_after) AS CASE
    WHEN mate_before IS NULL AND mate_after < 0 THEN _margin_label(-cp_before)
    WHEN mate_before > 0 AND mate_after IS NULL THEN _margin_label(cp_after)
    WHEN mate_before > 0 AND mate_after < 0 THEN 'blunder'
END;

CREATE MACRO _mate_cp(m) AS coalesce(_curve_mate_cp(m), _curve_clamp_cp(m));

-- An eval as centipawns within the method's clamp. `cp` and `mate` are from one side's view, and
-- a `mate` of 0 means that this side has just mated.
CREATE MACRO clamped_cp(cp, mate := NULL, method := 'lichess') AS CASE
    WHEN mate IS NOT NULL THEN if(mate >= 0, _mate_cp(method), -_mate_cp(method))
    WHEN cp > _curve_clamp_cp(method) THEN _curve_clamp_cp(method)
    WHEN cp < -_curve_clamp_cp(method) THEN -_curve_clamp_cp(method)
    ELSE cp
END;

-- An eval as that side's win percent, from 0 to 100. The arguments are those of `clamped_cp`.
CREATE MACRO win_percent(cp, mate := NULL, method := 'lichess') AS
    _win_percent(cp, mate, clamped_cp(cp, mate, method), method);

-- A move's accuracy, from the mover's win percent before and after it.
CREATE MACRO move_accuracy(win_before, win_after, method := 'lichess') AS
    _accuracy(win_before - win_after, _decayed(win_before - win_after, method), method);

-- A move's loss index, from the mover's win percent before and after it.
CREATE MACRO move_loss_index(win_before, win_after, method := 'mq') AS
    _loss_index(win_before - win_after, method);
