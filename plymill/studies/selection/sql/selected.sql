-- Needs: macros{{ ", members" if has_members }}
-- The games that the study is about, each with its weight.
CREATE OR REPLACE TEMP VIEW selected AS
--% if has_members
SELECT games.*, {{ "weight" if weighted else "1::TINYINT AS weight" }}, white_sampled, black_sampled
FROM (FROM games WHERE {{ condition }}) AS games
JOIN members USING (game_id);
--% else
SELECT *, 1::TINYINT AS weight FROM games WHERE {{ condition }};
--% endif
