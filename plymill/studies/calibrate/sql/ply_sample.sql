-- Needs: ply_games
CREATE OR REPLACE TEMP VIEW ply_sample AS FROM plies SEMI JOIN ply_games USING (game_id);
