-- Needs: sides
-- Without the opponents of the players that --player names.
CREATE OR REPLACE TEMP VIEW described_sides AS FROM sides WHERE is_described;
