"""MEDS, OMOP, and SemMedDB's tables of papers."""

from datetime import datetime

import pandas as pd
import pytest

from graphdb.errors import GraphError
from graphdb.loading import load
from graphdb.sources import Meds, Omop, SemMed
from tests.graphs import run

EVENTS = [
    (7, None, "GENDER//F", None),
    (7, "1950-06-01", "MEDS_BIRTH", None),
    (7, "2020-03-01 08:00", "HOSPITAL_ADMISSION//URGENT", 100),
    (7, "2020-03-04", "DIAGNOSIS//ICD//9//4280", 100),
    (7, "2020-03-02", "MEDICATION//START//Furosemide", 100),
    (7, "2020-09-09 10:00", "SNOMED/84114007", None),
    (7, "2020-09-09 11:00", "ICD10CM/I50.9", None),
    (7, "2020-09-09 12:00", "LAB//50912", None),
]
OMOP = {
    "person": "person_id,gender_concept_id,year_of_birth\n1,8532,1950\n",
    "visit_occurrence": "visit_occurrence_id,person_id,visit_start_date,visit_end_date\n"
    "20,1,2020-01-05,2020-01-09\n10,1,2020-06-01,2020-06-01\n",
    "concept": "concept_id,vocabulary_id,concept_code,concept_name\n"
    "5,SNOMED,84114007,Heart failure\n6,ICD10CM,I50.9,Heart failure NOS\n8,RxNorm,4603,furosemide\n",
    "condition_occurrence": "person_id,condition_concept_id,condition_source_concept_id,visit_occurrence_id,"
    "condition_start_date\n1,5,6,20,2020-01-05\n1,5,0,10.0,2020-06-01\n1,5,0,99,2020-06-01\n",
    "drug_exposure": "person_id,drug_concept_id,visit_occurrence_id,drug_exposure_start_date\n"
    "1,8,,2020-01-07\n1,8,,2020-03-03\n",
}
PREDICATIONS = """sentence_id,pmid,predicate,subject_cui,object_cui
1,11,CAUSES,C0000001,C0000002
2,12,CAUSES,C0000001,C0000002
3,13,TREATS,C0000003,C0000002
4,14,TREATS,C0000004,C0000002
"""
CITATIONS = (
    '"11","x","1999 Jan","1999-1-1","1999"\n"12","x","2005","2005-1-1","2005"\n"13","x","2006","2006-1-1","2006"\n'
)


def codes_by_visit(found):
    return sorted((row[0], *row[-2:]) for row in found.records)


def test_meds(read, tmp_path):
    events = pd.DataFrame(EVENTS, columns=["subject_id", "time", "code", "hadm_id"])
    (tmp_path / "data/train").mkdir(parents=True)
    events.assign(time=pd.to_datetime(events["time"], format="ISO8601")).to_parquet(tmp_path / "data/train/0.parquet")
    found = read(Meds(tmp_path, {"snomed": "diagnosis"}))
    assert codes_by_visit(found) == [
        ("100", "drug", "furosemide"), ("100", "icd9cm", "428.0"),
        ("7:2020-09-09", "icd10cm", "I50.9"), ("7:2020-09-09", "snomed", "84114007"),
    ]  # fmt: skip
    assert {datetime(2020, 3, 1, 8), 69} <= set(found.visits[0])
    assert found.patients == [("7", "F")]
    assert "lab (1)" in found.notes[0]


def test_omop(read, file, tmp_path):
    for table, text in OMOP.items():
        file(f"{table.upper()}.csv", text)
    found = read(Omop(tmp_path))
    assert codes_by_visit(found) == [("10", "snomed", "84114007"), ("20", "icd10cm", "I50.9"), ("20", "rxnorm", "4603")]
    assert found.patients == [("1", "F")]
    assert found.rejected == [(4, "the person has no such visit")]
    assert "1 rows of drug_exposure fall within no visit" in " ".join(found.notes)


def test_later_papers_and_those_with_no_year_are_left_out_and_a_sentence_is_quoted(graph, file):
    sentences = file("sentence.csv", 'SENTENCE_ID,SENTENCE\n1,Old.\n2.0,"A, we find,\ncauses B."\n')
    papers = file("papers.csv", PREDICATIONS)
    load(graph, SemMed(papers, citations=file("citations.csv", CITATIONS), until=2005, sentences=sentences))
    assert run(graph, "MATCH (:Concept)-[e]->(:Concept) RETURN e.evidence AS papers, e.sentence AS sentence") == [
        {"papers": 2, "sentence": "A, we find, causes B."}
    ]
    with pytest.raises(GraphError, match="one release"):
        load(graph, SemMed(papers, sentences=file("other.csv", "sentence_id,sentence\n9,Other.\n")))
