import gzip

import pytest

from graphdb.errors import GraphError
from graphdb.sources import Mimic
from graphdb.sources.stage import open_stage


def test_mimic_3_in_upper_case(read, file, tmp_path):
    file("ADMISSIONS.csv", "SUBJECT_ID,HADM_ID,ADMITTIME\n1,100,2150-06-01 10:00:00\n1,900,2149-01-01 08:00:00\n")
    file("PATIENTS.csv", "SUBJECT_ID,GENDER,DOB\n1,F,1849-01-01 00:00:00\n")
    file("DIAGNOSES_ICD.csv", "HADM_ID,ICD9_CODE\n100,4019\n900,0389\n555,4280\n")
    file("PROCEDURES_ICD.csv", "HADM_ID,ICD9_CODE\n100,4019\n")
    file("D_ICD_DIAGNOSES.csv", "ICD9_CODE,LONG_TITLE\n4019,High blood pressure\n")
    file("PRESCRIPTIONS.csv", "HADM_ID,DRUG\n100,Heparin\n100,HEPARIN\n")
    cohort = read(Mimic(tmp_path))
    assert cohort.patients == [("1", "F")]
    assert [(visit, number, age) for visit, _, number, _, age in cohort.visits] == [("100", 2, 91), ("900", 1, 91)]
    assert cohort.records == [
        ("100", "diagnosis", "icd9cm", "401.9"),
        ("100", "medication", "drug", "heparin"),
        ("100", "procedure", "icd9proc", "40.19"),
        ("900", "diagnosis", "icd9cm", "038.9"),
    ]
    assert ("diagnosis", "icd9cm", "401.9", "High blood pressure") in cohort.codes
    assert cohort.rejected == [(4, "no such admission")]


def test_mimic_4_keeps_the_icd_versions_apart(read, file, tmp_path):
    tables = {
        "admissions": "subject_id,hadm_id,admittime\n1,10,2183-02-01 10:00:00\n",
        "patients": "subject_id,gender,anchor_age,anchor_year\n1,M,60,2180\n",
        "diagnoses_icd": "hadm_id,icd_code,icd_version\n10,E8801,9\n10,E8801  ,10\n",
    }
    for name, text in tables.items():
        file(f"mimiciv/hosp/{name}.csv.gz", gzip.compress(text.encode()))
    root, hosp = Mimic(tmp_path / "mimiciv"), Mimic(tmp_path / "mimiciv/hosp")
    cohort = read(root)
    assert [record[2:] for record in cohort.records] == [("icd10cm", "E88.01"), ("icd9cm", "E880.1")]
    assert cohort.visits[0][4] == 63
    assert "There is no prescriptions table, so nothing was read from it." in cohort.notes
    assert (read(hosp).tables, hosp.default_name) == (cohort.tables, "mimiciv")


def test_a_folder_that_is_not_mimic(read, tmp_path):
    with pytest.raises(GraphError, match=r"has no admissions\.csv"):
        read(Mimic(tmp_path))


@pytest.mark.parametrize(
    ("folder", "visits", "diagnosis_rows"), [("mimic3_demo", 129, 1761), ("mimic4_demo", 275, 4506)]
)
def test_the_public_demos_give_their_published_counts(read, shared_data, folder, visits, diagnosis_rows):
    cohort = read(Mimic(shared_data / folder))
    assert (len(cohort.patients), len(cohort.visits), cohort.rejected) == (100, visits, [])
    assert [file.kept for file in cohort.files if file.file.lower().startswith("diagnoses_icd")] == [diagnosis_rows]


def test_a_drug_keeps_its_name_and_gains_the_codes_that_its_rows_carry(file, tmp_path):
    file("admissions.csv", "subject_id,hadm_id,admittime\n1,10,2183-02-01\n")
    file("diagnoses_icd.csv", "hadm_id,icd9_code\n10,4019\n")
    rows = ["Heparin,00409490234,006549", "HEPARIN,409490234.0,006549 6522 006549 ", "Bag,0,", "Senna,,", "Senna,4E+8,"]
    file("prescriptions.csv", "hadm_id,drug,ndc,gsn\n" + "".join(f"10,{row}\n" for row in rows))
    with open_stage() as stage:
        Mimic(tmp_path).read(stage)
        assert stage.db.execute("FROM aliases ORDER BY ALL").fetchall() == [
            ("drug", "heparin", "gsn", "006522", 1),
            ("drug", "heparin", "gsn", "006549", 2),
            ("drug", "heparin", "ndc", "00409490234", 2),
        ]
        assert stage.value("SELECT list(code ORDER BY code) FROM records") == ["401.9", "bag", "heparin", "senna"]
        assert "1 prescriptions have an unreadable ndc; only that was left out." in stage.notes


@pytest.fixture
def small(file, tmp_path):
    file("admissions.csv", "subject_id,hadm_id,admittime\n1,10,2183-02-01\n1,11,2184-02-01\n")
    file("diagnoses_icd.csv", "hadm_id,icd9_code\n10,4019\n")
    return Mimic(tmp_path)


def test_what_only_the_full_releases_hold(read, file, small):
    file("patients.csv", "subject_id,gender,anchor_age,anchor_year\n1,F,50,2183\n2,M,0,2150\n")
    file("diagnoses_icd.csv", '"HADM_ID","SEQ_NUM","ICD9_CODE"\n10,1,"4019"\n11,,\n')
    rows = ['10,Senna,"8.6 mg,\n""Tab"""', '10,"Insulin\nPump",', "10,,5 mg", "10,D5W,1\\"]
    file("prescriptions.csv", "hadm_id,drug,prod_strength\n" + "\n".join(rows) + "\n")
    cohort = read(small)
    assert cohort.patients == [("1", "F"), ("2", "M")]
    assert [code for *_, code in cohort.records] == ["401.9", "d5w", "insulin pump", "senna"]
    assert cohort.rejected == [(3, "no icd_code or icd9_code"), (6, "no code")]
    assert "1 admissions have no diagnosis." in cohort.notes


def test_a_stray_quote_does_not_swallow_prescriptions(read, file, small):
    file("prescriptions.csv", 'hadm_id,drug,route\n10,"Senna,PO\n10,Heparin,IV\n11,Aspirin,PO\n')
    with pytest.raises(GraphError, match=r"prescriptions\.csv"):
        read(small)


@pytest.mark.parametrize("place", ["core/admissions.csv", "hosp/ADMISSIONS.csv/ADMISSIONS.csv"])
def test_a_table_is_found_where_older_releases_and_unzippers_put_it(read, file, small, place):
    expected = read(small).tables
    text = (small.path / "admissions.csv").read_text()
    (small.path / "admissions.csv").unlink()
    file(place, text)
    assert read(small).tables == expected


def test_a_second_copy_of_a_table_is_named(read, file, small):
    file("diagnoses_icd.csv.gz", gzip.compress(b"hadm_id,icd9_code\n10,4280\n"))
    assert any("diagnoses_icd.csv was passed over" in note for note in read(small).notes)


@pytest.mark.parametrize(("born", "age"), [("25/03/2100 00:00", 82), ("1849-01-01 00:00:00", 91), ("unknown", None)])
def test_a_birth_is_read_like_any_other_date(read, file, small, born, age):
    file("patients.csv", f"subject_id,gender,dob\n1,F,{born}\n")
    cohort = read(small)
    assert cohort.visits[0][4] == age
    assert any("dob is unclear" in note for note in cohort.notes) == (age is None)


def test_two_digit_years_cannot_order_mimic(read, small):
    with pytest.raises(GraphError, match="span over a century"):
        read(Mimic(small.path, "%m/%d/%y"))


@pytest.mark.parametrize("table", ["admissions", "diagnoses_icd"])
def test_a_needed_table_without_rows_is_refused(read, file, small, table):
    file("prescriptions.csv", "hadm_id,drug\n10,Senna\n")
    file(f"{table}.csv", "subject_id,hadm_id,admittime,icd9_code\n")
    with pytest.raises(GraphError, match=rf"{table}\.csv has no rows"):
        read(small)


def test_a_download_that_was_cut_short_is_refused(read, file, small):
    file("prescriptions.csv.gz", gzip.compress(b"hadm_id,drug\n" + b"10,Senna\n" * 1000)[:-12])
    with pytest.raises(GraphError, match="cut short"):
        read(small)
