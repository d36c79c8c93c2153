import gzip

import pytest

from graphdb.errors import GraphError
from graphdb.sources import ConceptMap, SemMed, Triples
from graphdb.sources.knowledge import MOST_PREDICATES

DUMP = (
    '"1","1","11","TREATS","C0000001","Aspirin","phsu","1","C0000002","M\xe9ni\xe8re \\"disease\\"","dsyn","1"\n'
    '"2","2","12","TREATS","C0000001","Aspirin","phsu","1","C0000002","M\xe9ni\xe8re \\"disease\\"","dsyn","1"\n'
    '"3","3","12","TREATS","C0000001","Aspirin","phsu","1","C0000002","M\xe9ni\xe8re \\"disease\\"","dsyn","1"\n'
    '"4","4","13","NEG_TREATS","C0000001","Aspirin","phsu","1","C0000003","Patients","podg","0"\n'
    '"5","5","14","INHIBITS","C0000004|2597","GAPDH gene|GAPDH","gngm","1","4914|7170","A|B","gngm","1"\n'
    '"6","6","15","1176","C0000001","Aspirin","phsu","1","1|medd","x","y","1"\n'
).replace("\n", ",\\N,\\N,\\N\n")


def test_semmed_as_nlm_ships_it(read, file):
    source = read(SemMed(file("predications.csv.gz", gzip.compress(DUMP.encode("latin-1")))))
    assert source.edges == [
        ("C0000001", "NEG_TREATS", "C0000003", 1, ["13"]),
        ("C0000001", "TREATS", "C0000002", 2, ["12", "11"]),
        ("C0000004", "INHIBITS", "entrez:4914", 1, ["14"]),
        ("C0000004", "INHIBITS", "entrez:7170", 1, ["14"]),
    ]
    assert source.concepts[1:3] == [("C0000002", 'Ménière "disease"', False), ("C0000003", "Patients", True)]
    assert source.rejected == [(6, "corrupt predicate")]


def test_the_public_semmed_sample(read, shared_data):
    source = read(SemMed(shared_data / "semmed/sample_semmed.csv"))
    assert (source.files[0].kept, len(source.edges)) == (999, 944)


def test_a_repeated_triple_is_one_edge(read, file):
    text = 'subject,predicate,object,evidence\nc0000001,treats,b,3\nC0000001,TREATS,b,"1,200"\nb,causes,c,\n'
    assert read(Triples(file("f.csv", text))).edges == [
        ("C0000001", "TREATS", "b", 1200, []),
        ("b", "CAUSES", "c", 1, []),
    ]


@pytest.mark.parametrize("spelling", ["1200000", "1200000.0", "1,200,000", "1.200.000", "1\xa0200\xa0000", "1.2e+06"])
def test_spellings_of_a_count(read, file, spelling):
    source = read(Triples(file("f.csv", f"subject;predicate;object;evidence\na;P;b;{spelling}\na;P;c;1.200\n")))
    assert (source.edges, source.rejected) == ([("a", "P", "b", 1_200_000, [])], [(3, "evidence is not a count")])


def test_a_predicate_cannot_pose_as_one_of_our_relationships(read, file):
    source = read(Triples(file("f.csv", "subject,predicate,object\na,PREDICTED,b\n")))
    assert source.edges[0][1] == "SOURCE_PREDICTED"


def test_columns_in_the_wrong_order_are_refused_before_they_flood_the_graph_with_types(read, file):
    text = "subject,predicate,object\n" + "".join(f"a,C{n},TREATS\n" for n in range(MOST_PREDICATES + 1))
    with pytest.raises(GraphError, match="different predicates"):
        read(Triples(file("f.csv", text)))


def test_a_map_brings_codes_to_their_usual_form(read, file):
    source = read(ConceptMap(file("f.csv", "system,code,cui\nICD9,4280,c0018802\nicd9cm,428.0,C0018802\n")))
    assert source.links == [("icd9cm", "428.0", "C0018802")]
