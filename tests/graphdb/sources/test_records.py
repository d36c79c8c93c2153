import gzip
import io
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphdb.errors import GraphError
from graphdb.sources import Records

HEADER = "patient,visit,time,system,code\n"
CLEAN = (
    HEADER
    + "007,b,2020-03-25,icd9cm,428.0\n007,a,2020-11-02,icd10cm,E11.9\n007,a,2020-11-02,drug,metformin\n"
    + "7,c,2021-01-15,icd9cm,042\n7,c,2021-01-15,icd9proc,38.93\n"
)


def parquet(text):
    buffer = io.BytesIO()
    pd.read_csv(io.StringIO(text), dtype=str).to_parquet(buffer)
    return buffer.getvalue()


def test_visits_go_in_order_of_time_and_ids_stay_text(read, file):
    cohort = read(Records(file("clean.csv", CLEAN)))
    assert cohort.patients == [("007", None), ("7", None)]
    assert cohort.visits == [
        ("a", "007", 2, datetime(2020, 11, 2), None),
        ("b", "007", 1, datetime(2020, 3, 25), None),
        ("c", "7", 1, datetime(2021, 1, 15), None),
    ]
    assert ("diagnosis", "icd9cm", "042", "Human immunodeficiency virus [HIV] disease") in cohort.codes
    assert ("c", "procedure", "icd9proc", "38.93") in cohort.records


SAVED_AS = {
    "semicolons": ("f.csv", CLEAN.replace(",", ";")),
    "tabs": ("f.tsv", CLEAN.replace(",", "\t")),
    "windows": ("f.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
    "title": ("f.csv", "Cohort export, ward 3\n\n" + CLEAN),
    "empty rows": ("f.csv", CLEAN.replace("\n7,", "\n,,,,\n\n7,") + "\n"),
    "header case": ("f.csv", CLEAN.replace(HEADER, " Patient ,VISIT,Time,System,Code\n")),
    "system spelling": ("f.csv", CLEAN.replace("icd9cm", "ICD-9-CM").replace("metformin", "METFORMIN")),
    "no dots": ("f.csv", CLEAN.replace(".", "").replace("E119", "e119")),
    "two files joined": ("f.csv", CLEAN + CLEAN),
    "gzip": ("f.csv.gz", gzip.compress(CLEAN.encode())),
    "parquet": ("f.parquet", parquet(CLEAN)),
}


@pytest.mark.parametrize(("name", "content"), SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, file, name, content):
    assert read(Records(file(name, content))).tables == read(Records(file("clean.csv", CLEAN))).tables


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%Y", "%m/%d/%Y %I:%M %p"])
def test_other_spellings_of_dates_give_the_same_visits(read, file, spelling):
    text = CLEAN
    for day in ("2020-03-25", "2020-11-02", "2021-01-15"):
        text = text.replace(day, datetime.fromisoformat(day).strftime(spelling))
    assert read(Records(file("f.csv", text))).visits == read(Records(file("clean.csv", CLEAN))).visits


def test_dates_that_could_be_read_two_ways_are_refused_until_the_user_says(read, file):
    path = file("f.csv", HEADER + "p,a,01/02/2020,icd9cm,042\np,b,02/01/2020,icd9cm,042\n")
    with pytest.raises(GraphError, match="01/02/2020 on line 2 could be day-first or month-first"):
        read(Records(path))
    assert [visit[:3] for visit in read(Records(path, "%d/%m/%Y")).visits] == [("a", "p", 2), ("b", "p", 1)]


@given(st.lists(st.integers(-5, 10**9), min_size=1, max_size=8, unique=True))
def test_numbers_order_visits_as_numbers(read, file, times):
    text = HEADER + "".join(f"p,v{time},{time},icd9cm,042\n" for time in times)
    visits = sorted(read(Records(file("f.csv", text))).visits, key=lambda visit: visit[2])
    assert [visit[0] for visit in visits] == [f"v{time}" for time in sorted(times)]


def test_every_row_is_kept_or_rejected_under_its_own_line_number(read, file):
    bad = "p,x,2020-01-01,icd9cm\n\np,x,2020-01-01,icd9cm,42\n,x,2020-01-01,icd9cm,042\np,x,soon,icd9cm,042\n"
    cohort = read(Records(file("f.csv", "Title\n" + CLEAN + bad)))
    assert [line for line, _ in cohort.rejected] == [8, 10, 11, 12]
    assert (cohort.files[0].read, cohort.files[0].kept, cohort.files[0].rejected) == (9, 5, 4)


def test_visit_numbers_that_patients_share_do_not_merge_their_visits(read, file):
    cohort = read(Records(file("f.csv", HEADER + "p,1,1,icd9cm,042\nq,1,1,icd9cm,4280\n")))
    assert [(visit, code) for visit, _, _, code in cohort.records] == [("p:1", "042"), ("q:1", "428.0")]


def test_a_system_of_the_users_own_needs_its_kind(read, file):
    path = file("f.csv", HEADER + "p,a,1,SNOMED,0123\n")
    with pytest.raises(GraphError, match="--kind"):
        read(Records(path))
    assert read(Records(path, None, {"snomed": "diagnosis"})).records == [("a", "diagnosis", "snomed", "0123")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.csv", "", "is empty"),
        ("f.csv", "patient,visit,code\np,a,042\n", "has no column time, system"),
        ("f.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("f.csv", CLEAN.replace("metformin", "métformine").encode("latin-1"), "not UTF-8"),
        ("f.csv", CLEAN.replace("metformin", '"metformin'), "line 4: a quoted cell runs past"),
        ("f.csv.gz", gzip.compress(CLEAN.encode())[:-20], "Cannot read"),
        ("f.csv", HEADER + "1.00E+08,a,1,icd9cm,042\n", "rounded by a spreadsheet"),
    ],
    ids=range(7),
)
def test_an_unusable_file_gets_a_message_that_names_the_cause(read, file, name, content, message):
    with pytest.raises(GraphError, match=message):
        read(Records(file(name, content)))
