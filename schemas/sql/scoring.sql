-- From graded moves to a player's scores for a game.

-- Floats are summed as whole multiples of 2^-40, so that the order of the rows, and with it the
-- number of threads and the other games of a batch, cannot change the last digits of a score.
CREATE MACRO _fixed(x) AS (x * 1099511627776::DOUBLE)::BIGINT;
CREATE MACRO _unfixed(x) AS x::DOUBLE / 1099511627776;
CREATE MACRO _total(x) AS _unfixed(sum(_fixed(x)));
-- Faster than count(*) FILTER.
CREATE MACRO _how_many(condition) AS count(CASE WHEN condition THEN 1 END);

-- Rows of `_steps` with the bounds of their game and phase: the last ply that has an eval, with a
-- mating move and without, and where the phase begins.
CREATE MACRO _bounded(steps_table, plies_table) AS TABLE
WITH phases AS (
    SELECT
        analysis,
        game_id,
        lichess_phase,
        min(ply) AS _phase_first,
        max(ply) FILTER (coalesce(eval_cp, eval_mate) IS NOT NULL) AS _phase_end,
        max(ply) FILTER (eval_cp IS NOT NULL OR eval_mate <> 0) AS _phase_last
    FROM query_table(plies_table)
    GROUP BY ALL
), bounds AS (
    SELECT *, max(_phase_end) OVER whole AS _game_end, max(_phase_last) OVER whole AS _game_last
    FROM phases
    WINDOW whole AS (PARTITION BY analysis, game_id)
)
FROM query_table(steps_table)
JOIN bounds USING (analysis, game_id, lichess_phase);

-- Rows of `_bounded`, graded, with Lichess's weight: the deviation of White's win percent over a
-- window of k positions. With `by_phase`, each phase stands as a game of its own.
-- Naming the 14 positions that a window can touch runs ten times as fast as a sliding frame.
CREATE MACRO _with_volatility(steps_table, m, by_phase) AS TABLE
WITH leads AS (
    SELECT
        *,
        _sign * (win_percent_before - 50) AS _before,
        _sign * (win_percent_after - 50) AS _after,
        if(by_phase, _phase_first, 1) AS _first,
        CASE
            WHEN _skip_mating_move(m) THEN if(by_phase, _phase_last, _game_last)
            ELSE if(by_phase, _phase_end, _game_end)
        END + 1 - _first AS _n,
        CASE WHEN _n < 20 THEN 2 WHEN _n >= 80 THEN 8 ELSE _n // 10 END AS _k
    FROM _graded(steps_table, m)
), near AS (
    SELECT
        *,
        lead(_after, 6) OVER game AS _lead_6, lead(_after, 5) OVER game AS _lead_5,
        lead(_after, 4) OVER game AS _lead_4, lead(_after, 3) OVER game AS _lead_3,
        lead(_after, 2) OVER game AS _lead_2, lead(_after, 1) OVER game AS _lead_1,
        lag(_before, 1) OVER game AS _lag_1, lag(_before, 2) OVER game AS _lag_2,
        lag(_before, 3) OVER game AS _lag_3, lag(_before, 4) OVER game AS _lag_4,
        lag(_before, 5) OVER game AS _lag_5, lag(_before, 6) OVER game AS _lag_6,
        -- The window ends at the ply's own position, but the first plies share the first full one.
        _held(_first + _k - 2 - ply, 0, 6) AS _ahead
    FROM leads
    WINDOW game AS (PARTITION BY analysis, game_id ORDER BY ply)
), listed AS (
    -- A list is slow to build, so only those first plies get one.
    SELECT
        *,
        CASE WHEN _ahead > 0 THEN [
            _lead_6, _lead_5, _lead_4, _lead_3, _lead_2, _lead_1, _after, _before,
            _lag_1, _lag_2, _lag_3, _lag_4, _lag_5
        ] END AS _near
    FROM near
), windows AS (
    SELECT
        *,
        if(_ahead = 0, _after, _near[7 - _ahead]) AS _a,
        if(_ahead = 0, _before, _near[8 - _ahead]) AS _b,
        CASE WHEN _k < 3 THEN 0 WHEN _ahead = 0 THEN _lag_1 ELSE _near[9 - _ahead] END AS _c,
        CASE WHEN _k < 4 THEN 0 WHEN _ahead = 0 THEN _lag_2 ELSE _near[10 - _ahead] END AS _d,
        CASE WHEN _k < 5 THEN 0 WHEN _ahead = 0 THEN _lag_3 ELSE _near[11 - _ahead] END AS _e,
        CASE WHEN _k < 6 THEN 0 WHEN _ahead = 0 THEN _lag_4 ELSE _near[12 - _ahead] END AS _f,
        CASE WHEN _k < 7 THEN 0 WHEN _ahead = 0 THEN _lag_5 ELSE _near[13 - _ahead] END AS _g,
        CASE WHEN _k < 8 THEN 0 WHEN _ahead = 0 THEN _lag_6 ELSE _near[14 - _ahead] END AS _h
    FROM listed
), moments AS (
    -- A gap in the window makes these NULL, which drops the move from the game score.
    SELECT
        *,
        (_a + _b + _c + _d + _e + _f + _g + _h) / _k AS _mean,
        (_a * _a + _b * _b + _c * _c + _d * _d + _e * _e + _f * _f + _g * _g + _h * _h) / _k
            - _mean * _mean AS _variance
    FROM windows
)
SELECT *, sqrt(_held(_variance, 0.5 * 0.5, 12 * 12)) AS _volatility
FROM moments;

-- The same rows with their weight in the game score. DuckDB drops the work for other weights.
CREATE MACRO _weighed(steps_table, m, by_phase) AS TABLE
WITH graded AS (
    SELECT
        *,
        CASE WHEN by_phase THEN _phase_first END AS _section,
        CASE WHEN counted THEN 100 - accuracy END AS _shortfall
    FROM _with_volatility(steps_table, m, by_phase)
), spreads AS (
    SELECT
        *,
        _unfixed(sum(_fixed(_shortfall)) OVER own) / count(_shortfall) OVER own AS _own_mean,
        _unfixed(sum(_fixed(_shortfall * _shortfall)) OVER own) / count(_shortfall) OVER own
            AS _own_square
    FROM graded
    WINDOW own AS (PARTITION BY analysis, game_id, _section, _sign)
)
SELECT
    *,
    _own_square - _own_mean * _own_mean AS _own_variance,
    CASE WHEN counted AND _game_mean(m) <> 'none' THEN CASE _game_weights(m)
        WHEN 'volatility' THEN _volatility
        WHEN 'deviation'
            THEN 1 + abs(_shortfall - _own_mean) / if(_own_variance > 0, sqrt(_own_variance), 1)
        WHEN 'legal_moves' THEN ln(legal_moves + 1)
        WHEN 'equal' THEN 1
    END END AS _weight
FROM spreads;

CREATE MACRO _rounded(x, decimals) AS if(decimals IS NULL, x, round(x, decimals));

-- One row for each colour that moved in a game, or in a phase.
CREATE MACRO _scores(steps_table, m, by_phase) AS TABLE
WITH means AS (
    SELECT
        analysis,
        game_id,
        _sign,
        _section,
        any_value(lichess_phase) AS _phase,
        count(*) AS moves,
        count(_cp_drop) AS _evaluated_moves,
        _how_many(counted) AS _counted_moves,
        -- Decided: one side's win percent is 90 or more.
        _how_many(_cp_drop IS NOT NULL AND abs(_before) >= 40) AS _decided_moves,
        sum(CASE WHEN counted THEN cp_loss END) AS _cp_lost,
        _total(CASE WHEN counted THEN win_loss END) AS _win_lost,
        _how_many(counted AND is_best IS NOT NULL) AS _compared_moves,
        _how_many(counted AND is_best) AS _matched_moves,
        {
            best: _how_many(label = 'best'),
            great: _how_many(label = 'great'),
            good: _how_many(label = 'good'),
            ok: _how_many(label = 'ok')
        } AS _qualities,
        _how_many(label = 'inaccuracy') AS _inaccuracies,
        _how_many(label = 'mistake') AS _mistakes,
        _how_many(label = 'blunder') AS _blunders,
        _total(_weight) AS total_weight,
        _total(_weight * loss_index) / total_weight AS _loss_index,
        -- Both means are arranged to give exactly 100 for a game without loss.
        100 - _total(_weight * _shortfall) / total_weight AS _weighted,
        100 * count(_weight)
            / _total(CASE WHEN _weight IS NOT NULL THEN 100 / if(accuracy < 1, 1, accuracy) END) AS _harmonic
    FROM _weighed(steps_table, m, by_phase)
    GROUP BY analysis, game_id, _sign, _section
), gated AS (
    SELECT
        *,
        NOT _game_needs_both_colors(m)
            OR count(total_weight) OVER (PARTITION BY analysis, game_id, _section) = 2 AS _scored,
        -- 1 where labels can be counted, else NULL.
        CASE WHEN _counted_moves > 0 AND _labels_rule(m) <> 'none' THEN 1 END
            AS _labelled
    FROM means
)
SELECT
    analysis,
    game_id,
    if(_sign = 1, 'white', 'black') AS color,
    CASE WHEN by_phase THEN _phase END AS lichess_phase,
    moves,
    _counted_moves AS counted_moves,
    _evaluated_moves / moves AS eval_coverage,
    _decided_moves / nullif(_evaluated_moves, 0) AS decided_share,
    _cp_lost / _counted_moves AS acpl,
    _win_lost / _counted_moves AS mean_win_loss,
    -- Lichess's API names the best move only at errors, which gives no rate.
    CASE WHEN _compared_moves = _counted_moves THEN _matched_moves / nullif(_counted_moves, 0) END
        AS engine_match_rate,
    CASE WHEN _scored AND _move_measure(m) = 'accuracy' THEN _rounded(
        CASE _game_mean(m)
            WHEN 'two_means' THEN (_weighted + _harmonic) / 2
            WHEN 'weighted' THEN _weighted
            WHEN 'harmonic' THEN _harmonic
        END,
        _game_decimals(m)
    ) END AS accuracy,
    CASE WHEN _scored THEN _rounded(_loss_index, _game_decimals(m)) END
        AS loss_index,
    CASE WHEN _scored THEN total_weight END AS total_weight,
    _labelled * _inaccuracies AS inaccuracies,
    _labelled * _mistakes AS mistakes,
    _labelled * _blunders AS blunders,
    inaccuracies / _counted_moves AS inaccuracy_rate,
    mistakes / _counted_moves AS mistake_rate,
    blunders / _counted_moves AS blunder_rate,
    CASE WHEN _counted_moves > 0 THEN _qualities END AS _qualities
FROM gated;

-- Each game from each player's side.
CREATE MACRO _sides(games_table) AS TABLE
SELECT
    analysis,
    game_id,
    color,
    month,
    date,
    speed,
    ply_count,
    if(color = 'white', white, black) AS player,
    if(color = 'white', white_elo, black_elo) AS rating,
    if(color = 'white', black, white) AS opponent,
    if(color = 'white', black_elo, white_elo) AS opponent_rating,
    CASE
        WHEN result = '1/2-1/2' THEN 0.5
        WHEN result = '1-0' THEN if(color = 'white', 1, 0)
        WHEN result = '0-1' THEN if(color = 'white', 0, 1)
    END::DOUBLE AS score
FROM query_table(games_table), (VALUES ('white'), ('black')) AS colors (color);

-- The rows of `method_scores`, or with `by_phase` those of `method_phases`.
CREATE MACRO _side_scores(games_table, steps_table, m, by_phase) AS TABLE
SELECT
    side.*,
    s.* EXCLUDE (analysis, game_id, color, _qualities) REPLACE (
        coalesce(s.moves, 0) AS moves, coalesce(s.counted_moves, 0) AS counted_moves
    )
FROM _sides(games_table) AS side
LEFT JOIN _scores(steps_table, m, by_phase) AS s USING (analysis, game_id, color)
WHERE NOT by_phase OR s.moves IS NOT NULL;

-- Rows with a player's side of a game, and the columns of `player_games` that no method sets.
-- The last join is to groups of its key, so DuckDB can leave it out of a sum that needs none of it.
CREATE MACRO _with_game_facts(sides_table, games_table, steps_table) AS TABLE
WITH of_moves AS (
    SELECT
        analysis,
        game_id,
        _sign,
        bool_or(eval_cp IS NOT NULL OR eval_mate <> 0) AS has_evals,
        max(white_cp) AS highest_cp,
        min(white_cp) AS lowest_cp,
        _game_skill(skill) AS skill
    FROM (
        -- All evals are from White's view, but for the 0 of a mating move.
        SELECT *, if(eval_mate = 0, _sign, 1) * clamped_cp(eval_cp, eval_mate) AS white_cp
        FROM _with_skill(steps_table, 'lichess')
    )
    GROUP BY analysis, game_id, _sign
), of_games AS (
    SELECT
        analysis,
        game_id,
        any_value(eco) AS eco,
        CASE WHEN bool_or(has_evals) THEN max(greatest(highest_cp, start_cp)) END AS _highest,
        CASE WHEN bool_or(has_evals) THEN min(least(lowest_cp, start_cp)) END AS _lowest,
        any_value(skill) FILTER (_sign = 1) AS _white_skill,
        any_value(skill) FILTER (_sign = -1) AS _black_skill
    FROM (SELECT *, clamped_cp(start_eval_cp, start_eval_mate) AS start_cp FROM query_table(games_table))
    LEFT JOIN of_moves USING (analysis, game_id)
    GROUP BY analysis, game_id
)
SELECT
    side.*,
    eco AS game_eco,
    _logistic(if(color = 'white', _highest, -_lowest), 'lichess') AS max_win_percent,
    _logistic(if(color = 'white', _lowest, -_highest), 'lichess') AS min_win_percent,
    if(color = 'white', _white_skill, _black_skill) AS skill
FROM query_table(sides_table) AS side
LEFT JOIN of_games USING (analysis, game_id);

-- The rows of `player_games`, but for those columns.
CREATE MACRO _built_in_scores(games_table, steps_table) AS TABLE
WITH phases AS (
    SELECT
        analysis,
        game_id,
        color,
        max(accuracy) FILTER (lichess_phase = 'opening') AS opening_accuracy_lichess,
        max(accuracy) FILTER (lichess_phase = 'middlegame') AS middlegame_accuracy_lichess,
        max(accuracy) FILTER (lichess_phase = 'endgame') AS endgame_accuracy_lichess
    FROM _scores(steps_table, 'lichess', true)
    GROUP BY ALL
)
SELECT
    side.*,
    coalesce(lichess.moves, 0) AS moves,
    lichess.eval_coverage,
    lichess.decided_share,
    lichess.acpl,
    lichess.mean_win_loss,
    lichess.engine_match_rate,
    lichess.accuracy AS accuracy_lichess,
    gchess.accuracy AS accuracy_gchess,
    chessblood.accuracy AS accuracy_chessblood,
    pawnbook.accuracy AS accuracy_pawnbook,
    mq.loss_index,
    mq.total_weight,
    phases.opening_accuracy_lichess,
    phases.middlegame_accuracy_lichess,
    phases.endgame_accuracy_lichess,
    lichess.inaccuracies,
    lichess.mistakes,
    lichess.blunders,
    lichess.inaccuracy_rate,
    lichess.mistake_rate,
    lichess.blunder_rate,
    pawnbook._qualities.best AS pawnbook_best,
    pawnbook._qualities.great AS pawnbook_great,
    pawnbook._qualities.good AS pawnbook_good,
    pawnbook._qualities.ok AS pawnbook_ok,
    pawnbook.inaccuracies AS pawnbook_inaccuracies,
    pawnbook.mistakes AS pawnbook_mistakes,
    pawnbook.blunders AS pawnbook_blunders
FROM _sides(games_table) AS side
LEFT JOIN _scores(steps_table, 'lichess', false) AS lichess USING (analysis, game_id, color)
LEFT JOIN _scores(steps_table, 'gchess', false) AS gchess USING (analysis, game_id, color)
LEFT JOIN _scores(steps_table, 'chessblood', false) AS chessblood USING (analysis, game_id, color)
LEFT JOIN _scores(steps_table, 'pawnbook', false) AS pawnbook USING (analysis, game_id, color)
LEFT JOIN _scores(steps_table, 'mq', false) AS mq USING (analysis, game_id, color)
LEFT JOIN phases USING (analysis, game_id, color);
