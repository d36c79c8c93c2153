from graphdb.catalog import Catalog
from graphdb.connection import connect
from graphdb.home import Home
from graphdb.loading import load, unload
from graphdb.schema import FORMAT_VERSION
from graphdb.sources import ConceptMap, Records
from tests.graphs import run, snapshot

RECORDS = "patient,visit,time,system,code\np,a,1,icd9cm,428.0\np,a,1,icd10cm,I50.22\np,a,1,drug,Lasix\n"
LINKS = "system,code,cui\nicd9cm,428.0,C0000001\nicd9cm,428,C0000002\n"

FORMAT_1 = """
CREATE (:_MedkgFormat {name: 'medkg', version: 1}),
  (:Load:_Medkg {name: 'north', kind: 'cohort', digest: '3961940aa7f2447a4a6b3e5cdd88be6e',
                 patients: 1, visits: 1, codes: 3, records: 3}),
  (:Load:_Medkg {name: 'icd', kind: 'map', digest: '361c92339f7daa729bc98fe49bd52f4e', links: 2}),
  (:Load:_Medkg {name: 'papers', kind: 'knowledge', digest: 'of the papers', concepts: 2, edges: 1}),
  (:MapRow:_Medkg {source: 'icd', system: 'icd9cm', code: '428.0', cui: 'C0000001', name: '428.0 = C0000001'}),
  (:MapRow:_Medkg {source: 'icd', system: 'icd9cm', code: '428', cui: 'C0000002', name: '428 = C0000002'}),
  (one:Concept:_Medkg {id: 'C0000001', name: 'C0000001', loads: ['papers'], names: ['']})
    -[:IN_CLASS {source: 'papers', evidence: 3, pmids: []}]->
  (:Concept:_Medkg {id: 'C0000002', name: 'C0000002', loads: ['papers'], names: ['']}),
  (:Patient:_Medkg {cohort: 'north', id: 'p', name: 'p'})-[:HAS_VISIT]->
  (visit:Visit:_Medkg {cohort: 'north', id: 'a', name: 'a', number: 1, time: 1}),
  (visit)-[:HAS_DIAGNOSIS]->(:Code:Diagnosis:_Medkg {kind: 'diagnosis', system: 'icd9cm', code: '428.0', name: 'CHF',
                                                     loads: ['north'], names: ['CHF']})
    -[:MAPS_TO {how: 'exact'}]->(one),
  (visit)-[:HAS_DIAGNOSIS]->(:Code:Diagnosis:_Medkg {kind: 'diagnosis', system: 'icd10cm', code: 'I50.22', name: 'HF',
                                                     loads: ['north'], names: ['HF']}),
  (visit)-[:HAS_MEDICATION]->(:Code:Medication:_Medkg {kind: 'medication', system: 'drug', code: 'lasix', name: 'lasix',
                                                       loads: ['north'], names: ['lasix']})
"""


def test_a_graph_of_format_1_opens_whole_and_gains_the_ladder(graph, file):
    with graph.sole_writer():  # which creates the indexes
        pass
    run(graph, "MATCH (format:_MedkgFormat) DELETE format")
    run(graph, FORMAT_1)
    loads = Catalog(graph).loads

    with connect(Home.locate()):
        pass

    assert run(graph, "MATCH (format:_MedkgFormat) RETURN properties(format) AS has") == [
        {"has": {"name": "medkg", "version": FORMAT_VERSION}}
    ]
    assert Catalog(graph).loads == loads
    assert run(graph, "MATCH (code)-[link:MAPS_TO]->(to) RETURN code.code AS code, link.how, to.id ORDER BY code") == [
        {"code": "428.0", "link.how": "exact", "to.id": "C0000001"},
        {"code": "I50.22", "link.how": "relative", "to.id": "C0000002"},
    ]
    assert run(graph, "MATCH (:Concept)-[edge]->() RETURN type(edge) AS type, properties(edge) AS has") == [
        {"type": "SOURCE_IN_CLASS", "has": {"source": "papers", "evidence": 3, "pmids": []}}
    ]
    assert run(graph, "MATCH (drug:Medication) RETURN drug.ingredients AS has") == [{"has": ["furosemide"]}]

    assert load(graph, Records(file("north.csv", RECORDS))).outcome == "unchanged"
    assert load(graph, ConceptMap(file("icd.csv", LINKS))).outcome == "unchanged"
    for name in loads:
        unload(graph, name)
    assert snapshot(graph) == []
