-- Needs: predicted
SELECT
    {{ by.sql }} AS band, player_group, opponent_group, weight,
    score, published, held_out
FROM predicted
