-- ChessAnalysis's 136 cases: equal losses from different starting evals and two pairs at the clamp,
-- each for both colours. They pass through `_graded` as ordinary moves: not book, not forced, untimed.
CREATE VIEW cases AS
WITH pairs (kind, before_cp, lost_cp) AS (
    SELECT 'grid', *
    FROM unnest([-1000, -800, -500, -300, -100, 0, 100, 300, 500, 800, 1000]) AS starts,
        unnest([0, 25, 50, 100, 200, 400]) AS losses
    UNION ALL
    VALUES ('clipping', 1200, 100), ('clipping', 1100, 200)
)
SELECT
    *,
    before_cp AS _cp_before,
    _sign * (before_cp - lost_cp) AS eval_cp,
    NULL::INTEGER AS _mate_before,
    NULL::INTEGER AS eval_mate,
    NULL::INTEGER AS ply,
    NULL::INTEGER AS legal_moves,
    NULL::DOUBLE AS seconds_spent,
    NULL::VARCHAR AS lichess_phase,
    false AS is_book,
    false AS is_best
FROM pairs, (VALUES ('white', 1), ('black', -1)) AS colors (color, _sign);

CREATE MACRO study(m) AS TABLE
SELECT
    m AS method,
    kind,
    color,
    before_cp,
    before_cp - lost_cp AS after_cp,
    lost_cp,
    win_percent_before,
    win_percent_after,
    win_loss,
    accuracy,
    loss_index,
    label
FROM _graded('cases', m)
ORDER BY kind DESC, before_cp, lost_cp, color DESC;
