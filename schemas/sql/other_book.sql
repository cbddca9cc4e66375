-- `plies` under a book other than the bundled one.
SELECT p.* REPLACE (p.ply <= b.book_plies AS is_book)
FROM stored.plies AS p
JOIN stored.book_plies AS b USING (analysis, game_id)
