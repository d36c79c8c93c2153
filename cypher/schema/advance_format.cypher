// Record that a migration is done.
MATCH (format:_MedkgFormat)
SET format.version = $version
REMOVE format.locked
