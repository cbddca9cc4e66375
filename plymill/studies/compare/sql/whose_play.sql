-- Needs: sides
-- Each game with both sides scored. `level` is the mean of the two sides, and `lead` is how far
-- White is above that mean.
WITH pairs AS (
    SELECT
        w.speed, w.scored & b.scored AS scored, w.player_group, w.opponent_group, w.weight,
        (w.rating + b.rating) / 2 AS level,
        (w.rating - b.rating) / 2 AS lead,
        if(w.rating > b.rating, w.score, b.score) AS favourite_score,
--% for m in metrics
        (w.{{ m.column }} + b.{{ m.column }}) / 2 AS level_{{ m.column }},
        (w.{{ m.column }} - b.{{ m.column }}) / 2 AS lead_{{ m.column }},
--% endfor
    FROM (FROM sides WHERE is_white) AS w
    JOIN (FROM sides WHERE NOT is_white) AS b USING (game_id)
)
SELECT
    speed,
    level IS NOT NULL AS is_rated,
    2 * abs(lead) >= {{ gap }} IS TRUE AS is_uneven,
    favourite_score IS NOT NULL AS has_result,
    scored, player_group, opponent_group, weight,
    coalesce(level, 0) AS level,
    coalesce(level * level, 0) AS "level*level",
    coalesce(lead * lead, 0) AS "lead*lead",
    coalesce(favourite_score, 0) AS favourite_score,
    coalesce(1 / (1 + pow(10, -2 * abs(lead) / 400)), 0) AS predicted_score, -- Elo's formula
--% for m in metrics
--% set level, lead = "level_" ~ m.column, "lead_" ~ m.column
    {{ level }} AS "level({{ m.column }})",
    {{ level }} * {{ level }} AS "level({{ m.column }})*level({{ m.column }})",
    {{ lead }} * {{ lead }} AS "lead({{ m.column }})*lead({{ m.column }})",
    coalesce({{ level }} * level, 0) AS "level({{ m.column }})*level",
    coalesce({{ lead }} * lead, 0) AS "lead({{ m.column }})*lead",
    -- Equal scores name no side, and count as half right.
    (1 + sign({{ m.sign }} * coalesce({{ lead }} * lead, 0))) / 2 AS "picks({{ m.column }})",
--% endfor
FROM pairs
