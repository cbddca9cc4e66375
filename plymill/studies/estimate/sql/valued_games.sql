-- Needs: selected, value_rows
CREATE OR REPLACE TEMP VIEW valued_games AS
FROM selected SEMI JOIN (FROM value_rows WHERE value IS NOT NULL) USING (game_id);
