-- Needs: predicted
SELECT
    subset, level, player_group, opponent_group, weight,
    cp * (score - fitted) AS gradient,
    fitted * (1 - fitted) * cp * cp AS information,
    pow(score - published, 2) AS published_error,
    pow(score - held_out, 2) AS held_out_error
FROM predicted
