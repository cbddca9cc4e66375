-- From graded moves to a player's scores for a game.

-- Floats are summed as whole multiples of 2^-40, so that the order of the rows, and with it the
-- number of threads and the other games of a batch, cannot change the last digits of a score.
CREATE MACRO _fixed(x) AS (x * 1099511627776::DOUBLE)::BIGINT;
CREATE MACRO _unfixed(x) AS x::DOUBLE / 1099511627776;
CREATE MACRO _total(x) AS _unfixed(sum(_fixed(x)));

CREATE MACRO _deviation(total, total_of_squares, n) AS
    sqrt(greatest(total_of_squares / n - (total / n) * (total / n), 0));

-- Graded moves with their weight in the game score. With `by_phase`, each phase stands as a game.
CREATE MACRO _weighed(steps_table, method_name, by_phase) AS TABLE
WITH graded AS (
    SELECT
        *,
        CASE WHEN by_phase THEN _phase END AS _section,
        -- White's win percent, centred on 0, which leaves its deviation as it is.
        _sign * (win_percent_before - 50) AS _lead_before,
        CASE WHEN NOT _ignored THEN _sign * (win_percent_after - 50) END AS _lead_after,
        CASE WHEN counted THEN 100 - accuracy END AS _shortfall
    FROM _graded(steps_table, method_name)
), sized AS (
    -- Lichess's window holds a tenth as many positions as there are plies with evals: 2 to 8.
    SELECT
        *,
        ply + 1 - min(ply) OVER section AS _index,
        least(greatest((
            max(CASE WHEN _lead_after IS NOT NULL THEN ply END) OVER section
            + 1 - min(ply) OVER section
        ) // 10, 2), 8) AS _positions
    FROM graded
    WINDOW section AS (PARTITION BY analysis, game_id, _section)
), spread AS (
    SELECT
        *,
        first_value(_lead_before) OVER recent AS _first_lead,
        _unfixed(sum(_fixed(_lead_after)) OVER recent) AS _leads,
        _unfixed(sum(_fixed(_lead_after * _lead_after)) OVER recent) AS _squared_leads,
        count(_lead_after) OVER recent AS _known_leads,
        _unfixed(sum(_fixed(_shortfall)) OVER own) AS _shortfalls,
        _unfixed(sum(_fixed(_shortfall * _shortfall)) OVER own) AS _squared_shortfalls,
        count(_shortfall) OVER own AS _own_moves
    FROM sized
    WINDOW
        -- The window's positions are those after these plies and the one before the first of them.
        -- It ends at the current ply, except that the first plies share the first full window.
        recent AS (
            PARTITION BY analysis, game_id, _section ORDER BY ply
            ROWS BETWEEN _positions - 2 PRECEDING AND greatest(_positions - 1 - _index, 0) FOLLOWING
        ),
        own AS (PARTITION BY analysis, game_id, _section, _sign)
)
SELECT
    *,
    CASE WHEN counted THEN CASE
        WHEN _method(method_name).game.mean = 'none' THEN NULL
        WHEN _method(method_name).game.weights = 'volatility' THEN CASE
            WHEN _first_lead IS NOT NULL AND _known_leads = _positions - 1 THEN least(greatest(
                _deviation(
                    _first_lead + _leads, _first_lead * _first_lead + _squared_leads, _positions
                ), 0.5), 12)
        END
        WHEN _method(method_name).game.weights = 'deviation'
            THEN 1 + abs(_shortfall - _shortfalls / _own_moves)
                / coalesce(nullif(_deviation(_shortfalls, _squared_shortfalls, _own_moves), 0), 1)
        WHEN _method(method_name).game.weights = 'legal_moves' THEN ln(legal_moves + 1)
        ELSE 1
    END END AS _weight
FROM spread;

CREATE MACRO _rounded(x, decimals) AS if(decimals IS NULL, x, round(x, decimals));

-- One row for each colour that moved in a game, or in a phase.
CREATE MACRO _scores(steps_table, method_name, by_phase) AS TABLE
WITH means AS (
    SELECT
        analysis,
        game_id,
        _sign,
        _section,
        count(*) AS moves,
        count(*) FILTER (_evaluated) AS _evaluated_moves,
        count(*) FILTER (counted) AS _counted_moves,
        -- Decided: one side's win percent is 90 or more.
        count(*) FILTER (_evaluated AND abs(_lead_before) >= 40) AS _decided_moves,
        sum(cp_loss) FILTER (counted) AS _cp_lost,
        _total(CASE WHEN counted THEN win_loss END) AS _win_lost,
        count(is_best) FILTER (counted) AS _compared_moves,
        count(*) FILTER (counted AND is_best) AS _matched_moves,
        {
            best: count(*) FILTER (label = 'best'),
            great: count(*) FILTER (label = 'great'),
            good: count(*) FILTER (label = 'good'),
            ok: count(*) FILTER (label = 'ok')
        } AS _qualities,
        count(*) FILTER (label = 'inaccuracy') AS _inaccuracies,
        count(*) FILTER (label = 'mistake') AS _mistakes,
        count(*) FILTER (label = 'blunder') AS _blunders,
        _total(_weight) AS total_weight,
        _total(_weight * loss_index) / total_weight AS _loss_index,
        -- Both means are arranged to give exactly 100 for a game without loss.
        100 - _total(_weight * _shortfall) / total_weight AS _weighted,
        100 * count(_weight)
            / _total(CASE WHEN _weight IS NOT NULL THEN 100 / greatest(accuracy, 1) END) AS _harmonic
    FROM _weighed(steps_table, method_name, by_phase)
    GROUP BY analysis, game_id, _sign, _section
), gated AS (
    SELECT
        *,
        NOT _method(method_name).game.needs_both_colors
            OR count(total_weight) OVER (PARTITION BY analysis, game_id, _section) = 2 AS _scored,
        -- 1 where labels can be counted, else NULL.
        CASE WHEN _counted_moves > 0 AND _method(method_name).labels.rule <> 'none' THEN 1 END
            AS _labelled
    FROM means
)
SELECT
    analysis,
    game_id,
    if(_sign = 1, 'white', 'black') AS color,
    _section::VARCHAR AS lichess_phase,
    moves,
    _counted_moves AS counted_moves,
    _evaluated_moves / moves AS eval_coverage,
    _decided_moves / nullif(_evaluated_moves, 0) AS decided_share,
    _cp_lost / _counted_moves AS acpl,
    _win_lost / _counted_moves AS mean_win_loss,
    _matched_moves / nullif(_compared_moves, 0) AS engine_match_rate,
    CASE WHEN _scored AND _method(method_name).move.measure = 'accuracy' THEN _rounded(
        CASE _method(method_name).game.mean
            WHEN 'two_means' THEN (_weighted + _harmonic) / 2
            WHEN 'weighted' THEN _weighted
            WHEN 'harmonic' THEN _harmonic
        END,
        _method(method_name).game.decimals
    ) END AS accuracy,
    CASE WHEN _scored THEN _rounded(_loss_index, _method(method_name).game.decimals) END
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
CREATE MACRO _seats(games_table) AS TABLE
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
CREATE MACRO _seated_scores(games_table, steps_table, method_name, by_phase) AS TABLE
SELECT
    seat.*,
    s.* EXCLUDE (analysis, game_id, color, _qualities) REPLACE (
        coalesce(s.moves, 0) AS moves, coalesce(s.counted_moves, 0) AS counted_moves
    )
FROM _seats(games_table) AS seat
LEFT JOIN _scores(steps_table, method_name, by_phase) AS s USING (analysis, game_id, color)
WHERE NOT by_phase OR s.moves IS NOT NULL;

-- The rows of `player_games`.
CREATE MACRO _built_in_scores(games_table, steps_table) AS TABLE
WITH phases AS (
    SELECT
        analysis,
        game_id,
        color,
        max(accuracy) FILTER (lichess_phase = 'opening') AS opening_accuracy,
        max(accuracy) FILTER (lichess_phase = 'middlegame') AS middlegame_accuracy,
        max(accuracy) FILTER (lichess_phase = 'endgame') AS endgame_accuracy
    FROM _scores(steps_table, 'lichess', true)
    GROUP BY ALL
)
SELECT
    seat.*,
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
    mq.total_weight AS decision_weight,
    phases.opening_accuracy,
    phases.middlegame_accuracy,
    phases.endgame_accuracy,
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
FROM _seats(games_table) AS seat
LEFT JOIN _scores(steps_table, 'lichess', false) AS lichess USING (analysis, game_id, color)
LEFT JOIN _scores(steps_table, 'gchess', false) AS gchess USING (analysis, game_id, color)
LEFT JOIN _scores(steps_table, 'chessblood', false) AS chessblood USING (analysis, game_id, color)
LEFT JOIN _scores(steps_table, 'pawnbook', false) AS pawnbook USING (analysis, game_id, color)
LEFT JOIN _scores(steps_table, 'mq', false) AS mq USING (analysis, game_id, color)
LEFT JOIN phases USING (analysis, game_id, color);
