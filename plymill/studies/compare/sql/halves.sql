-- Needs: histories
-- A player's games are cut into sets of {{ games }}, and each set into two halves. Every set is
-- used, and a player's sets together weigh 1.
WITH sets AS (
    SELECT
        player_key,
        speed,
--% for m in metrics
        exact_mean({{ m.column }}, if(nth % 2 = 0, {{ m.weight or 1 }}, 0)) AS "a({{ m.column }})",
        exact_mean({{ m.column }}, if(nth % 2 = 1, {{ m.weight or 1 }}, 0)) AS "b({{ m.column }})",
--% endfor
    FROM histories
    SEMI JOIN (FROM histories WHERE nth = {{ games - 1 }}) USING (player_key, speed)
    GROUP BY player_key, speed, nth // {{ games }}
    HAVING count(*) = {{ games }}
)
SELECT
    speed,
    player_key % {{ groups }} AS player_group,
    player_group AS opponent_group,
    1 AS weight,
--% for m in metrics
--% set a, b = "a(" ~ m.column ~ ")", "b(" ~ m.column ~ ")"
--% for x in (a, b)
    exact_sum("{{ x }}") / count(*) AS "{{ x }}",
--% endfor
--% for x, y in ((a, a), (a, b), (b, b))
    exact_sum(sets."{{ x }}" * sets."{{ y }}") / count(*) AS "{{ x }}*{{ y }}",
--% endfor
--% endfor
FROM sets
GROUP BY player_key, speed
