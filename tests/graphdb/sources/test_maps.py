import gzip

import pytest

from graphdb.errors import GraphError
from graphdb.sources import ConceptMap, DrugMap, Interactions


def atom(cui, vocabulary, term_type, code, text):
    return f"{cui}|ENG|P|L1|PF|S1|Y|A1||||{vocabulary}|{term_type}|{code}|{text}|0|N||\n"


MRCONSO = "".join([
    atom("C0000001", "ICD9CM", "PT", "038.9", 'Septicemia, "unspecified'),
    atom("C0000002", "ICD9CM", "HT", "38.9", "Puncture of vessel"),
    atom("C0000003", "ICD9CM", "HT", "001-139.99", "INFECTIOUS DISEASES"),
    atom("C0000004", "ICD10CM", "PT", "H81.09", "Ménière's disease"),
    atom("C0000005", "ICD10CM", "ET", "H81.09", "Labyrinthine hydrops"),
    atom("C0000006", "RXNORM", "IN", "161", "Acetaminophen"),
    atom("C0000007", "SNOMEDCT_US", "PT", "22298006", "Myocardial infarction"),
])  # fmt: skip


@pytest.mark.parametrize(("name", "pack"), [("MRCONSO.RRF", bytes), ("MRCONSO.RRF.aa.gz", gzip.compress)])
def test_mrconso_gives_only_what_can_map_a_code(read, file, name, pack):
    source = read(ConceptMap(file(name, pack(MRCONSO.encode()))))
    assert source.links == [
        ("drug", "acetaminophen", "C0000006", None),
        ("icd10cm", "H81.09", "C0000004", None),
        ("icd9cm", "038.9", "C0000001", 'Septicemia, "unspecified'),
        ("icd9proc", "38.9", "C0000002", "Puncture of vessel"),
        ("rxnorm", "161", "C0000006", "Acetaminophen"),
    ]
    assert source.notes[0].startswith("4 of 7 rows")


@pytest.mark.parametrize(
    ("reader", "content", "links"),
    [
        (ConceptMap, "ICD9CM,UMLS\n038.9,C0000001\n38.9,C0000002\n001-139.99,C0000003\n",
         [("icd9cm", "038.9", "C0000001"), ("icd9proc", "38.9", "C0000002")]),
        (ConceptMap, "ATC,UMLS\nn02b,C0000001\n", [("atc", "N02B", "C0000001")]),
        (ConceptMap, "code,parent_code,name\n428,420-429.99,Heart failure\n", [("icd9cm", "428", "Heart failure")]),
        (DrugMap, "System;Code;ATC\nNDC;409490234.0;b05xa03\ndrug; Aspirin ;N02BA01\n",
         [("drug", "aspirin", "N02BA01"), ("ndc", "00409490234", "B05XA03")]),
        (DrugMap, "RxNorm,ATC\n161,N02BE01\n", [("rxnorm", "161", "N02BE01")]),
        (DrugMap, "YEAR,MONTH,NDC,RXCUI,ATC4\n2014,11,0002-1433-61,161,N02BE\n", [("rxnorm", "161", "N02BE")]),
        (DrugMap, "gsn,atc,ndc\n15,C01AA05,78034161\n16,C01AA05,0\n",
         [("gsn", "000015", "C01AA05"), ("gsn", "000016", "C01AA05"), ("ndc", "00078034161", "C01AA05")]),
        (DrugMap, "atc_code,atc_name,ddd\nN02BE01,paracetamol,3\nN02BE01,paracetamol,4\n",
         [("atc", "N02BE01", "paracetamol")]),
        (DrugMap, "{'00002000101': u'7', '00002000102': u'8', '00002000103': u''}",
         [("ndc", "00002000101", "7"), ("ndc", "00002000102", "8")]),
    ],
)  # fmt: skip
def test_maps_are_read_as_they_are_published(read, file, reader, content, links):
    assert read(reader(file("map.txt", content))).links == links


def test_a_row_with_no_atc_code_is_rejected(read, file):
    source = read(DrugMap(file("f.csv", "system,code,atc\ndrug,a,N02BE01\ndrug,b,aspirin\ndrug,c,N02B\n")))
    assert source.rejected == [(3, "not a code of atc")]


def test_a_pair_counts_once_with_its_worst_severity(read, file):
    rows = "Warfarin,aspirin,Minor\naspirin,warfarin ,Contraindicated\nb01aa03,Codeine,\na,b,7\n"
    source = read(Interactions(file("f.csv", "Drug_A,Drug_B,Level\n" + rows)))
    assert source.interactions == [("B01AA03", "codeine", "unknown"), ("aspirin", "warfarin", "major")]
    assert [line for line, _ in source.rejected] == [5]


TWOSIDES = """STITCH 1,STITCH 2,Polypharmacy Side Effect,Side Effect Name
CID1,CID2,C0000001,nausea
CID1,CID3,C0000001,nausea
CID1,CID9,C0000001,nausea
CID3,CID1,C0000002,bleeding
"""


def test_twosides_is_joined_to_atc_codes(read, file):
    file("drug-atc.csv", "CID1,B01AA03\nCID2,A02BC01\r\nCID3,B01AC06,N02BA01\n")
    path = file("drug-DDI.csv", TWOSIDES)
    bleeding = [("B01AA03", "B01AC06", "unknown"), ("B01AA03", "N02BA01", "unknown")]
    source = read(Interactions(path))
    assert source.interactions == [("A02BC01", "B01AA03", "unknown"), *bleeding]
    assert source.notes == ["1 pairs have a compound with no ATC code, and are left out."]
    assert read(Interactions(path, rarest=1)).interactions == bleeding


@pytest.mark.parametrize(
    ("reader", "name", "content", "message"),
    [
        (ConceptMap, "MRCONSO.RRF", MRCONSO[:-30], "cut short"),
        (ConceptMap, "MRCONSO.RRF.gz", gzip.compress(MRCONSO.encode(), mtime=0)[:-20], "Is the file whole"),
        (ConceptMap, "MRCONSO.RRF", MRCONSO.splitlines()[-1], "has no codes of ICD9CM"),
        (ConceptMap, "f.csv", "ICD9CM,UMLS\n38.9,C0000001\n8.45,C0000002\n", "line 3: the ICD-9 codes have lost"),
        (ConceptMap, "f.csv", "a,b\n1,2\n", "needs a header with: system, code, cui"),
        (DrugMap, "f.csv", "a,b\n1,2\n", "needs a header with: system, code, atc"),
        (DrugMap, "f.txt", "{'00002000101': u'7', '0000", "cut short"),
        (DrugMap, "f.txt", "{'00002000101': str(7)}", "not a dictionary"),
        (Interactions, "drug-DDI.csv", TWOSIDES, "--drug-atc"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_a_bad_file_gets_a_message_with_the_cause(read, file, reader, name, content, message):
    with pytest.raises(GraphError, match=message):
        read(reader(file(name, content)))


@pytest.mark.parametrize(
    ("reader", "name", "links"),
    [
        (ConceptMap, "ICD9CM.csv", 17_552), (ConceptMap, "ICD9CM_to_UMLS.csv", 22_203), (ConceptMap, "MRCONSO.RRF", 1),
        (DrugMap, "WHO_ATC-DDD_2024-07-31.csv", 6_807), (DrugMap, "gsn_atc_ndc_mapping.csv.gz", 8_614),
        (DrugMap, "ndc2RXCUI.txt", 4_183),
    ],
)  # fmt: skip
def test_the_public_maps_load_as_they_are(read, shared_data, reader, name, links):
    assert len(read(reader(shared_data / "maps" / name)).links) == links
