-- Needs: compared
-- Mantel and Haenszel's difference is the sum of `weighted_gap` over that of `gap_weight`.
-- Replicate 0 has those sums. The others have how the sums change when their rows are left out.
--% set key_list = level_keys | join(", ")
--% set columns = ["own_rows", "own_n", "own_total", "other_rows", "other_n", "other_total"]
WITH by_slot AS (
    SELECT
        {{ key_list }}, stratum, slot,
--% for column in ["rows", "n", "total"]
        if(is_own, {{ column }}, 0) AS own_{{ column }},
        if(is_own, 0, {{ column }}) AS other_{{ column }},
--% endfor
    FROM compared
), whole AS (
    SELECT {{ key_list }}, stratum, fsum(COLUMNS('^(own|other)_.*'))
    FROM by_slot
    WHERE slot < {{ groups }}
    GROUP BY ALL
), left_out AS (
    -- A group is left out both as the player and as the opponent.
    SELECT
        {{ key_list }}, stratum,
        1 + if(slot < {{ groups }}, slot, slot - {{ groups }}) AS replicate,
        fsum(COLUMNS('^(own|other)_.*'))
    FROM by_slot
    GROUP BY ALL
), remaining AS (
    SELECT *, 0 AS replicate FROM whole
    UNION ALL BY NAME
    SELECT
        {{ key_list }}, stratum, replicate,
--% for column in columns
        whole.{{ column }} - left_out.{{ column }} AS {{ column }},
--% endfor
    FROM left_out
    JOIN whole USING ({{ key_list }}, stratum)
), terms AS (
    SELECT
        {{ key_list }}, stratum, replicate,
        own_rows > 0 AND other_rows > 0 AS has_both,
        if(has_both, own_n * other_n / (own_n + other_n), 0) AS gap_weight,
        if(has_both, gap_weight * (own_total / own_n - other_total / other_n), 0) AS weighted_gap
    FROM remaining
)
SELECT
    {{ key_list }},
    terms.replicate,
    fsum(terms.weighted_gap - if(terms.replicate = 0, 0, whole.weighted_gap)) AS weighted_gap,
    fsum(terms.gap_weight - if(terms.replicate = 0, 0, whole.gap_weight)) AS gap_weight
FROM terms
JOIN (FROM terms WHERE replicate = 0) AS whole USING ({{ key_list }}, stratum)
GROUP BY ALL;
