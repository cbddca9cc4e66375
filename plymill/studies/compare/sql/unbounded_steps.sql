-- Needs: ply_games
CREATE OR REPLACE TEMP VIEW unbounded_steps AS FROM stored.steps_of('ply_games');
