// Format 2 reads map rows all at once.
DROP INDEX medkg_map_row IF EXISTS
