// Find a concept's shortlists.
CREATE INDEX medkg_shortlist IF NOT EXISTS FOR (shortlist:Shortlist) ON (shortlist.concept)
