"""Patients' files, all the way into the graph."""

import pickle

import pytest

from graphdb.catalog import Catalog
from graphdb.extraction import read_cohort
from graphdb.loading import load, unload
from graphdb.sources import Mimic, Records
from graphdb.sources.safedrug import SafeDrug
from tests.graphs import run, snapshot

RECORDS = "patient,visit,time,system,code\n"


@pytest.fixture
def mimic(file, tmp_path):
    file("m/admissions.csv", "subject_id,hadm_id,admittime\n1,10,2183-02-01\n")
    file("m/patients.csv", "subject_id,gender,dob\n1,F,2120-05-01 00:00:00\n2,M,2100-01-01 00:00:00\n")
    file("m/diagnoses_icd.csv", "hadm_id,icd9_code\n10,4019\n")
    file("m/prescriptions.csv", "hadm_id,drug,ndc\n10,Heparin,409490234\n10,Heparin,00409490234\n")
    return Mimic(tmp_path / "m")


def test_a_drugs_aliases_come_and_go_with_its_cohort(graph, mimic):
    load(graph, mimic)
    assert run(graph, "MATCH (alias:DrugAlias) RETURN alias") == [{"alias": {
        "source": "m", "system": "drug", "code": "heparin", "alias_system": "ndc", "alias_code": "00409490234",
        "rows": 2, "name": "heparin = ndc 00409490234",
    }}]  # fmt: skip
    unload(graph, "m")
    assert snapshot(graph) == []


def test_files_keep_the_digest_that_stored_runs_hold_and_gain_their_aliases(graph, mimic):
    load(graph, mimic)
    whole = snapshot(graph)
    assert Catalog(graph).cohort("m").digest == "6f9de53447b9af6474f597cc3e2ceb2c"  # as release 0.1.0 computes it
    run(graph, "MATCH (load:Load), (alias:DrugAlias) REMOVE load.annex DELETE alias")
    assert load(graph, mimic).outcome == "updated"
    assert snapshot(graph) == whole


def test_safedrugs_interactions_come_and_go_with_its_cohort(graph, file, tmp_path):
    words = {"diag_voc": ["4019"], "pro_voc": [], "med_voc": ["N02B", "B01A", "A02B"]}
    file("s/voc_final.pkl", pickle.dumps({key: {"idx2word": dict(enumerate(words[key]))} for key in words}))
    file("s/records_final.pkl", pickle.dumps([[[[0], [], [0, 1, 2]]]]))
    file("s/ddi_A_final.pkl", pickle.dumps([[0, 1, 0], [1, 0, 0], [0, 0, 0]]))
    load(graph, SafeDrug(tmp_path / "s"))
    pairs = run(graph, "MATCH (a)-[:DDI]-(b) WHERE a.code < b.code RETURN a.code, b.code")
    assert pairs == [{"a.code": "B01A", "b.code": "N02B"}]
    unload(graph, "s")
    assert snapshot(graph) == []


def test_cohorts_with_the_same_ids_stay_apart_and_their_text_stays_text(graph, file):
    drugs = {"north": "has_diagnosis", "a`b'}) //": "x']->(n) `delete` n //"}
    for name, drug in drugs.items():
        load(graph, Records(file("f.csv", f"{RECORDS}p,v,1,drug,{drug}\n")), name)
    for name, drug in drugs.items():
        cohort = read_cohort(graph, name, [])
        assert (list(cohort.visits["visit"]), list(cohort.codes["code"])) == (["v"], [drug])
    assert run(graph, "MATCH (:Visit)-[edge]->() RETURN type(edge) AS type") == [{"type": "HAS_MEDICATION"}] * 2
