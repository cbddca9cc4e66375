{#- Adds up the terms of `single_rows`. It does not use `exact_sum`, since a value of any size is allowed. -#}
--% if x
    sum(x) AS x, sum(xx) AS xx, sum(xy) AS xy, min(least_x) AS least_x, max(most_x) AS most_x,
--% endif
    sum(rows)::BIGINT AS rows, sum(n)::DOUBLE AS n, sum(total) AS total, min(least) AS least, max(most) AS most
