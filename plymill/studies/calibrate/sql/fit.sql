WITH predicted AS (
    SELECT
        *,
        1 / (1 + exp(-slope * cp)) AS fitted,
        1 / (1 + exp(-unseen[fold + 1] * cp)) AS held_out,
        win_percent(cp, method := '{{ method.name }}') / 100 AS published
    FROM (SELECT *, {{ subset }} AS subset, {{ split.sql }} AS level FROM positions)
    LEFT JOIN slopes USING (subset, level)
)
--% if by
SELECT
    {{ by.sql }} AS band, player_group, opponent_group, weight,
    score, published, held_out
--% else
SELECT
    subset, level, player_group, opponent_group, weight,
    cp * (score - fitted) AS gradient,
    fitted * (1 - fitted) * cp * cp AS information,
    pow(score - published, 2) AS published_error,
    pow(score - held_out, 2) AS held_out_error
--% endif
FROM predicted
