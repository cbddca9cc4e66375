-- Needs: sides
CREATE OR REPLACE TEMP VIEW rated_games AS FROM sides WHERE rating IS NOT NULL AND is_unseen;
