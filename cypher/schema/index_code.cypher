// Find a code by its text.
CREATE INDEX medkg_code IF NOT EXISTS FOR (code:Code) ON (code.code)
