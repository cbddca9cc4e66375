-- Needs: sides
CREATE OR REPLACE TEMP VIEW side_phases AS
UNPIVOT (SELECT side, COLUMNS('_accuracy_lichess$') FROM sides)
ON opening_accuracy_lichess AS opening,
    middlegame_accuracy_lichess AS middlegame,
    endgame_accuracy_lichess AS endgame
INTO NAME lichess_phase VALUE accuracy;
