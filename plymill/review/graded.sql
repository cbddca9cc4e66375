-- The graded moves of one game. Its steps are a table, so that DuckDB plans them only once.
CREATE TEMP TABLE game_steps AS FROM _steps('game', 'game_plies');

CREATE TEMP TABLE graded AS
WITH reviewed AS (FROM _reviewed('game_steps', {{ method | quoted }}, c := {{ critical | quoted }}))
FROM _with_skill('reviewed', {{ method | quoted }})
ORDER BY ply;
