import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphdb.catalog import Catalog
from graphdb.loading import load, unload
from graphdb.sources import ConceptMap, DrugMap, Interactions, Records, Triples
from graphdb.status import graph_status
from tests.graphs import run, snapshot, wipe

RECORDS = """patient,visit,time,system,code
p,a,1,icd10cm,N17.9
p,a,1,icd9cm,414.01
p,a,1,icd9cm,V70.7
p,b,2,icd9cm,V70.7
p,a,1,drug,Warfarin Sodium
p,a,1,drug,bag
p,a,1,ndc,0002-0001-01
p,b,2,atc,M01A
"""


@pytest.fixture
def sources(file):
    links = "system,code,cui\nicd9cm,584.9,C0000001\nicd9cm,414,C0000002\natc,B01AA03,C0000003\natc,B01A,C0000004\n"
    index = "atc_code,atc_name\nB01A,ANTITHROMBOTIC AGENTS\nB01AA03,warfarin\nM01AE01,ibuprofen\n"
    return [
        Records(file("north.csv", RECORDS)),
        Triples(file("papers.csv", "subject,predicate,object\nC0000001,CAUSES,C0000002\nC0000003,ISA,C0000004\n")),
        ConceptMap(file("concepts.csv", links)),
        DrugMap(file("ndc2RXCUI.txt", "{'00002000101': u'7'}")),
        DrugMap(file("rxnorm.csv", "RxNorm,ATC\n7,M01AE01\n")),
        DrugMap(file("who.csv", index)),
        Interactions(file("pairs.csv", "drug_a,drug_b,severity\nwarfarin,Ibuprofen,Major\n")),
    ]


def loaded(graph, sources):
    wipe(graph)
    for source in sources:
        load(graph, source)
    return snapshot(graph)


def rows(graph, statement):
    return {tuple(row.values()) for row in run(graph, statement)}


def test_the_graph_has_links_classes_and_interactions_and_status_counts_them(graph, sources):
    loaded(graph, sources)
    assert rows(graph, "MATCH (code)-[link:MAPS_TO]->(concept) RETURN code.code, link.how, link.via, concept.id") == {
        ("N17.9", "equivalent", "icd9cm 584.9", "C0000001"),
        ("414.01", "relative", "icd9cm 414", "C0000002"),
        ("warfarin sodium", "name", "warfarin", "C0000003"),
        ("B01A", "exact", None, "C0000004"),
    }
    assert rows(graph, """
        MATCH (drug:Medication)-[edge:IN_CLASS]->(class:Code:Medication {system: 'atc', kind: 'medication'})
        RETURN drug.code, edge.level, class.name
    """) == {
        ("warfarin sodium", "atc3", "ANTITHROMBOTIC AGENTS"), ("warfarin sodium", "atc4", "B01AA"),
        ("00002000101", "atc3", "M01A"), ("00002000101", "atc4", "M01AE"), ("M01A", "atc3", "M01A"),
    }  # fmt: skip
    assert rows(graph, "MATCH (a)-[edge:DDI]->(b) RETURN a.ingredients[0], b.ingredients[0], edge.severity") == {
        ("warfarin", "ibuprofen", "major")
    }
    assert rows(graph, "MATCH (drug:Medication {checked: false}) RETURN drug.code") == {("bag",), ("M01A",)}

    diagnoses, drugs = graph_status(graph).coverage
    assert diagnoses == {
        "cohort": "north", "kind": "diagnosis", "codes": 3, "codes_mapped": 2, "records": 4, "records_mapped": 2,
        "records_by_how": {"equivalent": 1, "relative": 1},
        "misses": [
            {"system": "icd9cm", "code": "V70.7", "name": "Examination of participant in clinical trial", "records": 2}
        ],
    }  # fmt: skip
    assert (drugs["codes"], drugs["records_classed"], drugs["records_checked"]) == (4, 3, 2)


def test_status_counts_a_shared_code_for_each_cohort(graph, sources, file):
    load(graph, sources[0])
    load(graph, Records(file("south.csv", "patient,visit,time,system,code\np,a,1,icd9cm,V70.7\n")))
    records = {row["cohort"]: row["records"] for row in graph_status(graph).coverage if row["kind"] == "diagnosis"}
    assert records == {"north": 4, "south": 1}


def test_any_order_gives_the_same_graph_and_unloading_leaves_no_trace(graph, sources):
    whole = loaded(graph, sources)

    @given(st.permutations(sources))
    @settings(max_examples=3)
    def check(order):
        without_last = loaded(graph, order[:-1])
        load(graph, order[-1])
        assert snapshot(graph) == whole
        unload(graph, order[-1].default_name)
        assert snapshot(graph) == without_last

    check()
    for source in sources:
        if source.default_name in Catalog(graph).loads:
            unload(graph, source.default_name)
    assert snapshot(graph) == []


@pytest.mark.parametrize("moment", ["Writing drug classes", "Writing IN_CLASS edges", "Writing DDI edges"])
def test_deriving_that_is_cut_short_is_finished_by_the_same_load(graph, sources, moment):
    whole = loaded(graph, sources)
    unload(graph, "rxnorm")

    def interrupt(activity, done, total):
        if activity == moment:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(graph, sources[4], progress=interrupt)
    load(graph, sources[4])
    assert snapshot(graph) == whole
