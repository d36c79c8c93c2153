// Find a visit's attention without walking a hub.
CREATE INDEX medkg_attends IF NOT EXISTS FOR ()-[attends:ATTENDS]-() ON (attends.run, attends.visit)
