// Those of these concepts that have a shortlist from each wanted source that holds them, with the shortlists.
UNWIND $ids AS id
MATCH (concept:Concept:_Medkg {id: id}) USING INDEX SEEK concept:Concept(id)
WITH id, size([load IN concept.loads WHERE load IN $sources]) AS needed, COLLECT {
  MATCH (shortlist:Shortlist:_Medkg {concept: id}) USING INDEX SEEK shortlist:Shortlist(concept)
  WHERE shortlist.source IN $sources
  RETURN [shortlist.edges, shortlist.whole]
} AS shortlists
WHERE size(shortlists) = needed
RETURN collect(id) AS ids, collect(shortlists) AS shortlists
