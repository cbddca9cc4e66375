-- Needs: sides
-- The kind of each explained error. The first motif is the one that its explanation names.
CREATE OR REPLACE TEMP TABLE side_errors AS
SELECT
    side,
    ply,
    CASE (cause, motifs[1])
        WHEN ('loses_material', 'hanging_piece') THEN 'hangs_piece'
        WHEN ('loses_material', 'fork') THEN 'allows_fork'
        WHEN ('misses_material', 'hanging_piece') THEN 'misses_hanging_piece'
        ELSE cause
    END AS kind
FROM stored.causes
JOIN sides USING (game_id)
WHERE {{ player.has_causes }};
