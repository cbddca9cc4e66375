-- The maximum-likelihood slope of each subset and level, then its slope without each fold of games.
CREATE OR REPLACE TEMP TABLE slopes (subset INTEGER, level INTEGER, slope DOUBLE, unseen DOUBLE[]);
--% for (subset, level), fit in fits.items()
INSERT INTO slopes VALUES ({{ subset }}, {{ level }}, {{ fit[0] }}, {{ fit[1:] }});
--% endfor
