"""Any knowledge graph, as a plain table of triples."""

from graphdb.sources.knowledge import collect_concepts, name_predicates
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout

_LAYOUT = Layout(("subject", "predicate", "object"), ("subject_name", "object_name", "evidence"))
# 1200, 1200.0 and 1,200 are counts; 1.200 is not taken, since it may be a fraction.
_COUNT = r"(\d{1,15}|\d{1,3}(?:[, ]\d{3}){1,4})(?:[.,]00?)?"


class Triples(Source):
    kind = "knowledge"

    def read(self, stage: Stage) -> None:
        stage.read("given", self.path, _LAYOUT)
        stage.reject_empty("given", *_LAYOUT.required)
        stage.reject("given", f"NOT regexp_full_match(evidence, '{_COUNT}')", "evidence is not a count", "evidence")
        name_predicates(stage, "given")
        stage.db.execute(rf"""
            CREATE VIEW triples AS
            SELECT * REPLACE (concept_id(subject) AS subject, concept_id(object) AS object),
                regexp_replace(regexp_extract(evidence, '^{_COUNT}$', 1), '\D', '', 'g')::BIGINT AS count,
                false AS subject_generic, false AS object_generic
            FROM given;

            CREATE TABLE edges AS
            SELECT subject, predicate, object, coalesce(max(count), 1) AS evidence, []::VARCHAR[] AS pmids
            FROM triples GROUP BY ALL;
        """)
        collect_concepts(stage, "triples")
