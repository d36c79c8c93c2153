import gzip
from collections import defaultdict
from itertools import product

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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


EXPORT = "PMID,PREDICATE,SUBJECT_CUI,SUBJECT_NAME,SUBJECT_SEMTYPE,OBJECT_CUI,OBJECT_NAME,OBJECT_SEMTYPE\n"
ENDS = {
    "C0000001": ["C0000001"],
    "c0000002": ["C0000002"],
    "C0000002|7": ["C0000002"],
    "7|8": ["entrez:7", "entrez:8"],
    "1|medd": [],
    "": [],
}


@given(
    rows=st.lists(
        st.tuples(
            st.integers(1, 9), st.sampled_from(["TREATS", "treats", "NEG_TREATS"]), *[st.sampled_from([*ENDS])] * 2
        ),
        max_size=30,
    ),
    spelling=st.sampled_from(["{}", " {} ", "{}.0"]),
)
@settings(max_examples=15)
def test_every_row_counts_once_however_the_work_is_divided(read, file, monkeypatch, rows, spelling):
    monkeypatch.setattr("graphdb.sources.delimited.PIECE_BYTES", 200)
    monkeypatch.setattr("graphdb.sources.delimited.PIECES_A_BLOCK", 2)
    monkeypatch.setattr("graphdb.sources.evidence._ROWS_A_STEP", 4)
    rows += [(pmid, "CAUSES", "C0000001", "C0000001") for pmid in range(1, 32)]
    text = "".join(f"{spelling.format(pmid)},{predicate},{s},,,{o},,\n" for pmid, predicate, s, o in rows)
    papers = defaultdict(set)
    for pmid, predicate, s, o in rows:
        for subject, other in product(ENDS[s], ENDS[o]):
            papers[subject, predicate.upper(), other].add(pmid)
    source = read(SemMed(file("f.csv", EXPORT + text + ",,,,,,,\n" + EXPORT)))
    assert source.edges == [
        (*triple, len(pmids), [str(pmid) for pmid in sorted(pmids, reverse=True)[:5]])
        for triple, pmids in sorted(papers.items())
    ]
    bad = [line for line, (*_, s, o) in enumerate(rows, 2) if not (ENDS[s] and ENDS[o])]
    assert ([line for line, _ in source.rejected], source.files[0].read) == (bad, len(rows))


def test_a_parquet_export_with_numbers_for_pmids(read, file, tmp_path):
    text = EXPORT + "12345678,TREATS,C0000001,Aspirin,phsu,C0000002,,dsyn\n"
    pd.read_csv(file("f.csv", text)).to_parquet(tmp_path / "f.parquet")
    assert read(SemMed(tmp_path / "f.parquet")).tables == read(SemMed(tmp_path / "f.csv")).tables


@pytest.mark.parametrize(
    ("options", "predicates", "concepts", "note"),
    [
        ({"predicates": ["treats"]}, ["TREATS"], 2, "2 rows"),
        ({"semtypes": ["PHSU", "podg"]}, ["NEG_TREATS"], 2, "4 rows"),
        ({"semtypes": ["gngm"]}, ["INHIBITS", "INHIBITS"], 3, "4 rows"),
        ({"min_evidence": 2}, ["TREATS"], 2, "3 triples"),
    ],
)
def test_filters_give_a_smaller_graph_and_say_what_they_left_out(read, file, options, predicates, concepts, note):
    source = read(SemMed(file("f.csv", DUMP.encode("latin-1")), **options))
    assert ([edge[1] for edge in source.edges], len(source.concepts)) == (predicates, concepts)
    assert note in source.notes[0]


def test_triples_take_the_same_filters(read, file):
    path = file("f.csv", "subject,predicate,object,evidence\na,P,b,3\na,P,c,1\na,Q,d,9\n")
    source = read(Triples(path, ["p"], 2))
    assert (source.edges, [concept[0] for concept in source.concepts]) == ([("a", "P", "b", 3, [])], ["a", "b"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predicates": ["TREAT"]}, "--predicate TREAT: .* It has: INHIBITS, NEG_TREATS, TREATS"),
        ({"semtypes": ["drug"]}, "--semtype drug: .* It has: dsyn"),
        ({"semtypes": ["dsyn"]}, "No triple"),
        ({"min_evidence": 3}, "No triple"),
    ],
)
def test_a_filter_that_matches_nothing_is_an_error(read, file, options, message):
    with pytest.raises(GraphError, match=message):
        read(SemMed(file("f.csv", DUMP.encode("latin-1")), **options))


@pytest.mark.parametrize("listed", ['1,C0000002,"Acids, and Proteins"\n2,C0000009,Animals\n', "CUI\nc0000002\n"])
def test_generic_concepts_from_a_list(read, file, listed):
    path = file("f.csv", EXPORT + "1,TREATS,C0000001,,,C0000002,,\n")
    assert "no concept is marked generic" in read(SemMed(path)).notes[0]
    source = read(SemMed(path, generic_concepts=file("generic.csv", listed)))
    assert source.concepts == [("C0000001", None, False), ("C0000002", None, True)]


@pytest.mark.parametrize(
    ("rows", "message"), [("x,TREATS,C0000001,,,C0000002,,\n", "corrupt pmid: 'x'"), (",\n" + "a\n", "Line 3")]
)
def test_a_file_without_a_usable_row_is_refused(read, file, rows, message):
    with pytest.raises(GraphError, match=message):
        read(SemMed(file("f.csv", EXPORT + rows)))
