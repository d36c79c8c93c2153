// Take the writers' lock. It lasts as long as the transaction, so a killed command cannot leave it behind.
MATCH (format:_MedkgFormat)
SET format.locked = true
