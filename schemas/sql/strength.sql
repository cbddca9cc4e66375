-- A fitted method's game score. It sees only evals and moves. schemas/strength.py names the cells.

-- Each counted move with its cell in each of the four tables, numbered from 1 through all of them.
CREATE MACRO _strength_cells(steps_table, m) AS TABLE
WITH moves AS (
    SELECT
        analysis, game_id, color, counted,
        least(floor(win_percent_before / 10), 9)::INTEGER AS win,
        if(ply = 1, 0, coalesce(lag(win_loss) OVER game, 0)) AS last_loss,
        CASE WHEN cp_loss < 8 THEN sign(cp_loss) ELSE least(length(bin(cp_loss)) - 2, 8) END AS loss,
        2 * strpos('NBRQKO', san[1]) + contains(san, 'x')::INTEGER AS move,
        (san[-1] IN ('+', '#'))::INTEGER AS checks,
        ply
    FROM _graded(steps_table, m)
    WINDOW game AS (PARTITION BY analysis, game_id ORDER BY ply)
)
SELECT
    analysis, game_id, color,
    1 + (win * 8 + least((ply - 1) // 12, 7)) * 9 + loss AS by_position,
    721 + (win * 3 + (last_loss >= 3)::INTEGER + (last_loss >= 10)::INTEGER) * 9 + loss AS by_reply,
    991 + move * 9 + loss AS by_piece,
    1117 + (move * 2 + checks) * 12 + least((ply - 1) // 4, 11) AS by_piece_and_ply
FROM moves
WHERE counted;

-- A row for each colour with a counted move. Points are summed in hundredths, so exactly.
CREATE MACRO _strengths(steps_table, m) AS TABLE
SELECT
    analysis, game_id, color,
    _held(
        _strength_start(m) + sum(
            _strength_hundredths(m)[by_position] + _strength_hundredths(m)[by_reply]
            + _strength_hundredths(m)[by_piece] + _strength_hundredths(m)[by_piece_and_ply]
        ) / 100,
        _strength_lowest(m),
        _strength_highest(m)
    ) AS strength
FROM _strength_cells(steps_table, m)
GROUP BY analysis, game_id, color;

-- Whether no fit with this share held out has learned from the player. It takes a `player_id`, or a
-- name for a fit of an earlier release. The two agree for an account, since its site is not hashed.
CREATE MACRO _is_held_out(player, held_out_percent) AS md5_number_lower(
    'fit ' || regexp_replace(lower(nfc_normalize(player)), '^(?:name|[a-z0-9-]+(?:\.[a-z0-9-]+)+):', '')
) % 100 < held_out_percent;
