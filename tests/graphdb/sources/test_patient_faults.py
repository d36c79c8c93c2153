"""Faults that readers of patients' files are known for, tried on MIMIC and on plain records alike."""

import pytest

from graphdb.errors import GraphError
from graphdb.sources import Mimic, Records

TIMES = {"200": "2150-01-15", "100": "2150-06-15"}


def as_records(file, rows):
    lines = "".join(f"{code},x,{TIMES[visit]},{system},{visit},1\n" for visit, system, code in rows)
    return Records(file("f.csv", "code,extra,time,system,visit,patient\n" + lines), titles=False)


def as_mimic(file, rows):
    for table, versions in {
        "diagnoses": {"icd9cm": 9, "icd10cm": 10},
        "procedures": {"icd9proc": 9, "icd10pcs": 10},
    }.items():
        lines = "".join(f"{versions[system]},x,{code},{visit}\n" for visit, system, code in rows if system in versions)
        file(f"{table}_icd.csv", "icd_version,extra,icd_code,hadm_id\n" + lines)
    file("d_icd_diagnoses.csv", "icd_code,icd_version,long_title\n4019,9,Hypertension\nE8801,10,Deficiency\n")
    admissions = "".join(f"{time},x,{visit},1\n" for visit, time in TIMES.items())
    return Mimic(file("admissions.csv", "admittime,extra,hadm_id,subject_id\n" + admissions).parent)


@pytest.fixture(params=[as_records, as_mimic])
def cohort(request, read, file):
    """Read (visit, system, code) rows from files whose columns are reordered, with one more among them."""
    return lambda *rows: read(request.param(file, rows))


def in_one_visit(system, codes):
    return [("100", system, code) for code in codes.split()]


def codes(cohort):
    return sorted(code for *_, code in cohort.records)


def test_leading_zeros_keep_codes_apart(cohort):
    found = cohort(*in_one_visit("icd9cm", "042 0042 42 389 0389"))
    assert (codes(found), len(found.rejected)) == (["004.2", "038.9", "042", "389"], 1)


def test_once_zeros_are_seen_to_be_lost_no_code_that_may_have_had_one_is_trusted(cohort):
    found = cohort(*in_one_visit("icd9cm", "42 389 1882 4019 4280 486 V1582"))
    assert codes(found) == ["401.9", "428.0", "486", "V15.82"]
    assert [reason for _, reason in found.rejected] == ["not a code of its system, or zeros were lost"] * 3


def test_a_stump_among_complete_codes_shows_lost_zeros(cohort):
    complete = "3893 9604 9671 9672 966 3995 3891 3961 8856 9904"
    found = cohort(("100", "icd9cm", "4019"), *in_one_visit("icd9proc", f"66 {complete}"))
    assert {"38.93", "99.04"} <= set(codes(found))
    assert "66" not in codes(found)


@pytest.mark.parametrize("given", ["389 401 428", "389 401 4280", "389 401.9 428.0"])
def test_categories_are_not_taken_for_stumps(cohort, given):
    assert cohort(*in_one_visit("icd9cm", given)).rejected == []


def test_an_icd10_procedure_without_its_zero_is_rejected(cohort):
    found = cohort(("100", "icd9cm", "4019"), *in_one_visit("icd10pcs", "0210093 210093 10907ZC"))
    assert codes(found) == ["0210093", "10907ZC", "401.9"]


def test_the_same_text_in_two_systems_is_two_codes(cohort):
    rows = [("icd9cm", "4019"), ("icd9proc", "4019"), ("icd9cm", "E8801"), ("icd10cm", "E8801")]
    found = cohort(*[("100", *row) for row in rows])
    assert codes(found) == ["40.19", "401.9", "E88.01", "E880.1"]
    assert [code for *_, code, name in found.codes if name == "Deficiency"] in ([], ["E88.01"])


def test_a_code_in_no_dictionary_stays_and_one_listed_twice_counts_once(cohort):
    found = cohort(*in_one_visit("icd9cm", "7895 4019 4019 401.9"))
    assert (codes(found), found.rejected) == (["401.9", "789.5"], [])


def test_an_empty_code_does_not_take_the_row_above(cohort):
    found = cohort(("100", "icd9cm", "4019"), ("200", "icd9cm", ""))
    assert ([visit for visit, *_ in found.records], [line for line, _ in found.rejected]) == (["100"], [3])


def test_visits_go_by_time_and_not_by_id(cohort):
    found = cohort(("100", "icd9cm", "4019"), ("200", "icd9cm", "4019"))
    assert [(visit, number) for visit, _, number, *_ in found.visits] == [("100", 2), ("200", 1)]


def test_a_file_that_is_mostly_wrong_is_refused(cohort):
    with pytest.raises(GraphError, match="2 of 3 rows are unusable"):
        cohort(*in_one_visit("icd9cm", "4019 what ever"))


def test_an_ndc_is_one_drug_however_it_was_saved_and_zero_is_none(read, file):
    rows = [*in_one_visit("ndc", "00409490234 409490234.0 0409-4902-34 0"), ("200", "ndc", "")]
    found = read(as_records(file, rows))
    assert (found.records, len(found.rejected)) == ([("100", "medication", "ndc", "00409490234")], 2)
