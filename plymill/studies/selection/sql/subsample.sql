-- Needs: selected, members, deep_listed
-- The selected games that the deep search has graded, weighted to stand for all selected games.
SELECT
    game_id,
--% if is_nested
    -- Both samples took the lowest hashes, so the smaller lies within the larger.
    selected.weight * greatest(own_weight / coalesce(members.weight, 1), 1) AS weight,
--% else
    selected.weight * own_weight AS weight,
--% endif
    selected.white_sampled AND deep_listed.white_sampled AS white_sampled,
    selected.black_sampled AND deep_listed.black_sampled AS black_sampled
FROM selected
JOIN members USING (game_id)
JOIN deep_listed USING (game_id);
