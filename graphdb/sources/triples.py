"""Any knowledge graph, as a plain table of triples."""

from graphdb.sources.knowledge import collect_concepts, name_predicates
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout

_LAYOUT = Layout(("subject", "predicate", "object"), ("subject_name", "object_name", "evidence"))
_WITH_EXPONENT = r"regexp_full_match(evidence, '(?i)\d(\.\d+)?e\+[01]?\d')"  # R writes 100000 as 1e+05
_COUNT = f"if({_WITH_EXPONENT}, try_cast(evidence AS BIGINT), whole_number(evidence))"


class Triples(Source):
    kind = "knowledge"

    def read(self, stage: Stage) -> None:
        stage.read("given", self.path, _LAYOUT)
        stage.reject_empty("given", *_LAYOUT.required)
        stage.reject("given", f"evidence IS NOT NULL AND {_COUNT} IS NULL", "evidence is not a count", "evidence")
        name_predicates(stage, "given")
        stage.db.execute(f"""
            CREATE VIEW triples AS
            SELECT * REPLACE (concept_id(subject) AS subject, concept_id(object) AS object),
                {_COUNT} AS count, false AS subject_generic, false AS object_generic
            FROM given;

            CREATE TABLE edges AS
            SELECT subject, predicate, object, coalesce(max(count), 1) AS evidence, []::VARCHAR[] AS pmids
            FROM triples GROUP BY ALL;
        """)
        collect_concepts(stage, "triples")
