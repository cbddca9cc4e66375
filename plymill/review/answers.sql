-- What the layers say of one game's errors.
SELECT e.*, coalesce(l.lines, []) AS lines
FROM (FROM errors WHERE analysis = $analysis AND game_id = $game_id) AS e
LEFT JOIN (
    SELECT ply, list(struct_pack(line_uci, line_san, eval_cp, eval_mate, is_acceptable) ORDER BY rank)
        AS lines
    FROM lines
    WHERE analysis = $analysis AND game_id = $game_id
    GROUP BY ply
) AS l USING (ply)
