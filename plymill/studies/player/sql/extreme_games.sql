-- Needs: sides
-- The best and the worst games, by the sum of their ranks in skill and in accuracy. Skill alone
-- would forgive the one blunder that decided a game. A very short game says too little to be either.
WITH placed AS (
    SELECT *, rank() OVER (ORDER BY skill) + rank() OVER (ORDER BY accuracy NULLS FIRST) AS place
    FROM sides
    WHERE is_own AND skill IS NOT NULL AND moves >= 10
), ranked AS (
    SELECT
        *,
        row_number() OVER (ORDER BY place DESC, skill DESC, game_id, color) AS from_best,
        count(*) OVER () + 1 - from_best AS from_worst
    FROM placed
)
SELECT
    if(from_best <= from_worst, 'best', 'worst') AS kind,
    game_id, url, date, year, speed, color, opponent, opponent_rating, opening, score, skill, accuracy
FROM ranked
WHERE least(from_best, from_worst) <= {{ count }}
ORDER BY kind, least(from_best, from_worst);
