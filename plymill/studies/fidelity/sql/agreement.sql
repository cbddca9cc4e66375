-- How each analysis differs from the reference, player by player, for one batch of shared games.
-- Every measure is a pair [numerator, denominator] that adds up over players and games.
WITH batch AS (
    SELECT game_id FROM shared WHERE batch = $batch
), batch_games AS MATERIALIZED (
    SELECT * REPLACE (
        CASE WHEN _known THEN start_eval_cp END AS start_eval_cp,
        CASE WHEN _known THEN start_eval_mate END AS start_eval_mate
    )
    FROM (
        SELECT *, bool_and(coalesce(start_eval_cp, start_eval_mate) IS NOT NULL)
            OVER (PARTITION BY game_id) AS _known
        FROM games SEMI JOIN batch USING (game_id)
        WHERE analysis IN $analyses
    )
), batch_plies AS MATERIALIZED (
    -- A dump's evals may have gaps or stop early. All sides then do without the same evals.
    SELECT * EXCLUDE (_known) REPLACE (
        CASE WHEN _known THEN eval_cp END AS eval_cp,
        CASE WHEN _known THEN eval_mate END AS eval_mate
    )
    FROM (
        SELECT *, bool_and(coalesce(eval_cp, eval_mate) IS NOT NULL)
            OVER (PARTITION BY game_id, ply) AS _known
        FROM plies SEMI JOIN batch USING (game_id)
        WHERE analysis IN $analyses
    )
), steps AS MATERIALIZED (
    FROM _steps('batch_games', 'batch_plies')
), bounded AS (
    FROM _bounded('steps', 'batch_plies')
), scores AS MATERIALIZED (
    SELECT analysis, game_id, color, coalesce(accuracy, loss_index) AS score, acpl
    FROM _scores('bounded', $method, false)
), graded AS MATERIALIZED (
    SELECT
        analysis, game_id, ply, color, nodes, counted, win_loss, label,
        label IN ('inaccuracy', 'mistake', 'blunder') AS is_error
    FROM _graded('steps', $method)
), by_game AS (
    SELECT
        a.analysis,
        game_id,
        color,
        _mean_of(abs(a.score - r.score)) AS score_error,
        _mean_of(a.score - r.score) AS score_bias,
        _mean_of(abs(a.acpl - r.acpl)) AS acpl_error,
        _mean_of(a.acpl - r.acpl) AS acpl_bias
    FROM scores AS a JOIN scores AS r USING (game_id, color)
    WHERE r.analysis = $reference AND a.analysis <> $reference
    GROUP BY ALL
), by_move AS (
    SELECT
        a.analysis,
        game_id,
        color,
        _mean_of(abs(a.win_loss - r.win_loss)) AS move_loss_error,
        _mean_of(a.win_loss - r.win_loss) AS move_loss_bias,
        _precision(a.label = 'blunder', r.label = 'blunder') AS blunder_precision,
        _precision(r.label = 'blunder', a.label = 'blunder') AS blunder_recall,
        _f1(a.label = 'blunder', r.label = 'blunder') AS blunder_f1,
        _precision(a.label = 'mistake', r.label = 'mistake') AS mistake_precision,
        _precision(r.label = 'mistake', a.label = 'mistake') AS mistake_recall,
        _f1(a.label = 'mistake', r.label = 'mistake') AS mistake_f1,
        _precision(a.label = 'inaccuracy', r.label = 'inaccuracy') AS inaccuracy_precision,
        _precision(r.label = 'inaccuracy', a.label = 'inaccuracy') AS inaccuracy_recall,
        _f1(a.label = 'inaccuracy', r.label = 'inaccuracy') AS inaccuracy_f1,
        _precision(a.is_error, r.is_error) AS any_error_precision,
        _precision(r.is_error, a.is_error) AS any_error_recall,
        _f1(a.is_error, r.is_error) AS any_error_f1
    FROM graded AS a JOIN graded AS r USING (game_id, ply, color)
    WHERE r.analysis = $reference AND a.analysis <> $reference AND a.counted AND r.counted
    GROUP BY ALL
), costs AS (
    SELECT
        a.analysis,
        game_id,
        color,
        _pair(sum(a.nodes), count(a.nodes)) AS nodes_per_ply,
        _pair(sum(r.nodes), count(r.nodes)) AS reference_nodes_per_ply
    FROM graded AS a JOIN graded AS r USING (game_id, ply, color)
    WHERE r.analysis = $reference AND a.analysis <> $reference
    GROUP BY ALL
)
SELECT
    analysis, game_id, rating, speed,
    coalesce(COLUMNS(* EXCLUDE (analysis, game_id, color, rating, speed)), _pair(0, 0))
FROM (SELECT analysis, game_id FROM batch_games WHERE analysis <> $reference)
JOIN shared_players USING (game_id)
LEFT JOIN by_game USING (analysis, game_id, color)
LEFT JOIN by_move USING (analysis, game_id, color)
LEFT JOIN costs USING (analysis, game_id, color)
ORDER BY game_id, color;
