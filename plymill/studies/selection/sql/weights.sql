-- Needs: members
WITH of_analysis AS (SELECT analysis, weight FROM members, analyses)
SELECT spread, are_known FROM stored.weighting('of_analysis');
