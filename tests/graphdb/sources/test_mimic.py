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
