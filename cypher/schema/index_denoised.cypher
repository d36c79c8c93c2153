// Find a run's denoised edges.
CREATE INDEX medkg_denoised IF NOT EXISTS FOR ()-[denoised:DENOISED]-() ON (denoised.run)
