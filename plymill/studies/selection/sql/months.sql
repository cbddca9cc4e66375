-- Needs: selected
SELECT DISTINCT month FROM selected ORDER BY month;
