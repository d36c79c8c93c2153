"""SemMedDB's PREDICATION table, as NLM ships it or re-exported with a header."""

from graphdb.sources.knowledge import collect_concepts, name_predicates
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout

_PMIDS_KEPT = 5
_LAYOUT = Layout(
    required=("pmid", "predicate", "subject_cui", "object_cui"),
    optional=("subject_name", "subject_novelty", "object_name", "object_novelty"),
    without_header=(
        "predication_id", "sentence_id", "pmid", "predicate",
        "subject_cui", "subject_name", "subject_semtype", "subject_novelty",
        "object_cui", "object_name", "object_semtype", "object_novelty",
    ),
    escape="\\",
)  # fmt: skip
_IDS = r"(?i)(C\d{7}|\d+)(\|(C\d{7}|\d+))*"

# `C1414968|2597` is a concept and its gene, and counts as the concept; `4914|7170` is two genes, and counts as both.
_CONCEPTS_OF_A_CELL = """
    CREATE MACRO concepts_in(ids, names) AS list_filter(
        list_transform(string_split(upper(ids), '|'), lambda id, place: {
            'id': if(starts_with(id, 'C'), id, 'entrez:' || id),
            'name': nullif(string_split(names, '|')[place], '')
        }),
        lambda concept: starts_with(concept.id, 'C') OR NOT contains(upper(ids), 'C')
    )
"""


class SemMed(Source):
    kind = "knowledge"

    def read(self, stage: Stage) -> None:
        stage.read("given", self.path, _LAYOUT)
        stage.reject_empty("given", *_LAYOUT.required)
        for column, pattern in (("predicate", "[A-Za-z_]+"), ("subject_cui", _IDS), ("object_cui", _IDS)):
            stage.reject("given", f"NOT regexp_full_match({column}, '{pattern}')", f"corrupt {column}", column)
        stage.reject("given", "whole_number(pmid) IS NULL", "corrupt pmid", "pmid")
        name_predicates(stage, "given")
        stage.db.execute(_CONCEPTS_OF_A_CELL)
        stage.db.execute(f"""
            CREATE TABLE predications AS
            WITH subjects AS (SELECT *, unnest(concepts_in(subject_cui, subject_name)) AS s FROM given),
                 both_ends AS (SELECT *, unnest(concepts_in(object_cui, object_name)) AS o FROM subjects)
            SELECT whole_number(pmid) AS pmid, predicate,
                s.id AS subject, s.name AS subject_name, {_is_generic("subject")} AS subject_generic,
                o.id AS object, o.name AS object_name, {_is_generic("object")} AS object_generic
            FROM both_ends;

            CREATE TABLE edges AS
            SELECT subject, predicate, object, count(*) AS evidence, max(pmid, {_PMIDS_KEPT})::VARCHAR[] AS pmids
            FROM (SELECT DISTINCT subject, predicate, object, pmid FROM predications) GROUP BY ALL;
        """)
        collect_concepts(stage, "predications")


def _is_generic(end: str) -> str:
    return f"try_cast({end}_novelty AS DOUBLE) IS NOT DISTINCT FROM 0"
