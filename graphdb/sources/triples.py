"""Any knowledge graph, as a plain table of triples."""

from graphdb.sources.knowledge import UNUSABLE_PREDICATE, Knowledge
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout

_LAYOUT = Layout(("subject", "predicate", "object"), ("subject_name", "object_name", "evidence"))
_WITH_EXPONENT = r"regexp_full_match(evidence, '(?i)\d(\.\d+)?e\+[01]?\d')"  # R writes 100000 as 1e+05
_COUNT = f"if({_WITH_EXPONENT}, try_cast(evidence AS BIGINT), whole_number(evidence))"


class Triples(Knowledge):
    def read(self, stage: Stage) -> None:
        self._begin(stage)
        stage.read("given", self.path, _LAYOUT)
        stage.reject_empty("given", *_LAYOUT.required)
        stage.reject("given", f"evidence IS NOT NULL AND {_COUNT} IS NULL", "evidence is not a count", "evidence")
        stage.reject("given", UNUSABLE_PREDICATE, "unusable predicate")
        stage.refuse_if_mostly_wrong("given")
        self._number_predicates(stage, "given")
        left_out = stage.value("DELETE FROM given WHERE predicate NOT IN (SELECT given FROM spellings)")
        stage.db.execute("""
            CREATE TABLE mentions AS
            SELECT concept_id(cell) AS id, name, false AS generic, count AS uses FROM (
                SELECT subject AS cell, subject_name AS name, count(*) AS count FROM given GROUP BY ALL
                UNION ALL SELECT object, object_name, count(*) FROM given GROUP BY ALL
            )
        """)
        self._number_concepts(stage, "mentions")
        stage.db.execute(f"""
            INSERT INTO numbered_edges
            SELECT spellings.number, subjects.number, objects.number, coalesce(max({_COUNT}), 1), []
            FROM given
            JOIN spellings ON predicate = spellings.given
            JOIN concept_numbers subjects ON concept_id(subject) = subjects.id
            JOIN concept_numbers objects ON concept_id(object) = objects.id
            GROUP BY 1, 2, 3 ORDER BY 1;
            DROP TABLE given;
        """)
        self._finish(stage, "mentions", rows_left_out=left_out)
