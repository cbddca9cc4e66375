-- Needs: {{ terms_table }}
-- The slope of a value on x within strata is the sum of `products` over that of `squares`, both
-- about each stratum's own means. Replicate 0 has those sums. The others have how the sums change
-- when their rows are left out.
--% set key_list = level_keys | join(", ")
--% set terms = ["rows", "n", "total", "x", "xx", "xy"]
--% set sums = "fsum(COLUMNS(" ~ terms | quoted_list ~ "))"
WITH whole AS (
    SELECT {{ key_list }}, stratum, {{ sums }}
    FROM {{ terms_table }}
    WHERE slot < {{ groups }}
    GROUP BY ALL
), left_out AS (
    -- A group is left out both as the player and as the opponent.
    SELECT {{ key_list }}, stratum, 1 + if(slot < {{ groups }}, slot, slot - {{ groups }}) AS replicate, {{ sums }}
    FROM {{ terms_table }}
    GROUP BY ALL
), remaining AS (
    SELECT *, 0 AS replicate FROM whole
    UNION ALL BY NAME
    SELECT
        {{ key_list }}, stratum, replicate,
--% for term in terms
        whole.{{ term }} - left_out.{{ term }} AS {{ term }},
--% endfor
    FROM left_out
    JOIN whole USING ({{ key_list }}, stratum)
), centred AS (
    SELECT
        {{ key_list }}, stratum, replicate,
        if(rows > 1, xy - x * total / n, 0) AS products,
        if(rows > 1, xx - x * x / n, 0) AS squares
    FROM remaining
)
SELECT
    {{ key_list }},
    centred.replicate,
    fsum(centred.products - if(centred.replicate = 0, 0, whole.products)) AS products,
    fsum(centred.squares - if(centred.replicate = 0, 0, whole.squares)) AS squares
FROM centred
JOIN (FROM centred WHERE replicate = 0) AS whole USING ({{ key_list }}, stratum)
GROUP BY ALL;
