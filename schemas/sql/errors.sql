-- The views over the lines and Maia layers. The thresholds are pawnbook's.

CREATE MACRO _is_acceptable(points_behind) AS points_behind <= 2;
CREATE MACRO _is_findable(findability) AS findability >= 0.04;
CREATE MACRO _is_tempting(temptation) AS temptation > 0.3;

CREATE VIEW lines WITH (defer_binding) AS
WITH turned AS (
    SELECT l.*, if(e.color = 'white', 1, -1) AS _sign
    FROM stored.lines AS l
    JOIN stored.searched_errors AS e USING (layer, game_id, ply)
    WHERE _needs_layer('lines')
), curved AS (
    SELECT
        * EXCLUDE (_sign),
        win_percent(_sign * eval_cp, _sign * eval_mate, 'pawnbook') AS win_percent
    FROM turned
)
SELECT
    *,
    _is_acceptable(
        max(win_percent) OVER (PARTITION BY analysis, game_id, ply) - win_percent
    ) AS is_acceptable
FROM curved;

-- Each error that was searched, with the answer to it and, where Maia was asked, its verdict.
CREATE VIEW errors WITH (defer_binding) AS
WITH answers AS (
    SELECT
        analysis,
        game_id,
        ply,
        max(san) FILTER (rank = 1) AS best_san,
        max(uci) FILTER (rank = 1) AS best_uci,
        max(line_san) FILTER (rank = 1) AS best_line,
        -- One column for each rank, since an aggregate that builds lists cannot spill.
        max(san) FILTER (rank = 2 AND is_acceptable) AS _second,
        max(san) FILTER (rank = 3 AND is_acceptable) AS _third
    FROM main.lines
    GROUP BY ALL
)
SELECT
    e.* EXCLUDE (layer),
    best_san,
    best_uci,
    CASE WHEN best_san IS NOT NULL THEN
        list_filter([_second, _third], lambda move: move IS NOT NULL)
    END AS alternatives,
    best_line,
    maia_model,
    findability,
    temptation,
    win_loss * findability AS instructiveness,
    CASE WHEN maia_model IS NOT NULL THEN list_concat(
        if(NOT _is_findable(findability), ['engine_only'], []),
        if(_is_tempting(temptation), ['common_trap'], [])
    ) END AS maia_tags,
    e.san = best_san OR list_contains(alternatives, e.san) AS is_cleared,
    _is_findable(findability) AND NOT is_cleared AS is_drill
FROM stored.searched_errors AS e
LEFT JOIN answers USING (analysis, game_id, ply)
LEFT JOIN stored.maia USING (analysis, game_id, ply)
WHERE _needs_layer('lines');

-- The drill queue, most instructive first.
CREATE VIEW drills WITH (defer_binding) AS
SELECT
    analysis,
    e.month,
    game_id,
    ply,
    if(color = 'white', white, black) AS player,
    if(color = 'white', white_elo, black_elo) AS rating,
    if(color = 'white', black, white) AS opponent,
    date,
    speed,
    url,
    e.* EXCLUDE (analysis, month, game_id, ply, is_cleared, is_drill),
    judgement,
    cause,
    motifs,
    explanation,
    refutation,
    if(starts_with(cause, 'misses'), better_line, NULL) AS missed_line,
    if(color = 'white', white_id, black_id) AS player_id
FROM errors AS e
JOIN games USING (analysis, game_id)
JOIN (SELECT analysis, game_id, ply, judgement FROM stored.plies WHERE judgement IS NOT NULL)
    USING (analysis, game_id, ply)
LEFT JOIN stored.causes USING (analysis, game_id, ply)
WHERE is_drill AND _needs_layer('maia')
ORDER BY instructiveness DESC, analysis, game_id, ply;
