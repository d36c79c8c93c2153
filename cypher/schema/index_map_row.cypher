// Find the map rows of a code.
CREATE INDEX medkg_map_row IF NOT EXISTS FOR (row:MapRow) ON (row.code)
