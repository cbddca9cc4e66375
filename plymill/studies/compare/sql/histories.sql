-- Needs: sides
-- Each sampled player's games at each speed, in a seeded random order.
CREATE OR REPLACE TEMP TABLE histories AS
SELECT
    player_key, speed, player_group, opponent_group, rating, scored, {{ metrics | join(", ", "column") }},
--% for m in metrics if m.weight
    {{ m.weight }},
--% endfor
    (row_number() OVER (PARTITION BY player_key, speed ORDER BY draw(game_id), is_white) - 1)::INTEGER AS nth
FROM sides
WHERE is_sampled AND is_unseen{{ " AND is_in_pool" if in_pool }};
