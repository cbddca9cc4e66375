-- Needs: histories
-- A player's games are cut into sets of {{ games }}, and each set into two halves. Every set is
-- used, and a player's sets together weigh 1.
WITH sets AS (
    SELECT
        player_key,
        speed,
        bit_or(if(nth % 2 = 0, scored, 0)) & bit_or(if(nth % 2 = 1, scored, 0)) AS in_both,
--% for m in metrics
--% for half in ("a", "b")
--% set mean = "exact_mean(%s, if(nth %% 2 = %d, %s, 0))" | format(m.column, loop.index0, m.weight_in_means)
        {{ "if(in_both & %d > 0, %s, NULL)" | format(m.bit, mean) if m.bit else mean }} AS "{{ half }}({{ m.column }})",
--% endfor
--% endfor
    FROM histories
    SEMI JOIN (FROM histories WHERE nth = {{ games - 1 }}) USING (player_key, speed)
    GROUP BY player_key, speed, nth // {{ games }}
    HAVING count(*) = {{ games }}
)
SELECT
    speed,
    bit_or(in_both) AS scored,
    player_key % {{ groups }} AS player_group,
    player_group AS opponent_group,
    1 AS weight,
--% for m in metrics
--% set a, b = "a(" ~ m.column ~ ")", "b(" ~ m.column ~ ")"
--% for x in (a, b)
    exact_sum("{{ x }}") / count(sets."{{ a }}") AS "{{ x }}",
--% endfor
--% for x, y in ((a, a), (a, b), (b, b))
    exact_sum(sets."{{ x }}" * sets."{{ y }}") / count(sets."{{ a }}") AS "{{ x }}*{{ y }}",
--% endfor
--% endfor
FROM sets
GROUP BY player_key, speed
