{% include "pipeline/sampling/members.sql" %}

SELECT count(*) > count(weight) AS has_unknown, coalesce(max(weight) / min(weight), 1) AS spread
FROM members;
