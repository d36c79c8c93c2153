// Find a patient by id.
CREATE INDEX medkg_patient IF NOT EXISTS FOR (patient:Patient) ON (patient.id)
