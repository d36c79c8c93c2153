// Give concepts their centrality and community, from columns.
UNWIND range(0, size($node) - 1) AS i
WITH i, gds.util.asNode($node[i]) AS concept
SET concept.centrality = $centrality[i], concept.community = $community[i]
