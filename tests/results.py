"""A tiny graph with results written by hand, so that every answer about it is known."""

import pandas as pd

from graphdb import writeback
from graphdb.catalog import Catalog
from graphdb.loading import load
from graphdb.sources import ConceptMap, Interactions, Records, SemMed

VISITS = {
    "ann-1": "I10 E11.9 lisinopril",
    "ann-2": "E11.9 Z99.2 lisinopril",
    "ann-3": "N18.9 I10 losartan",
    "bob-1": "N18.9 Z99.2",
    "cat-1": "I10 R51.9",
}
CONCEPTS = {"I10": "C0000001", "E11.9": "C0000002", "N18.9": "C0000003", "I50.9": "C0000004", "losartan": "C0000005"}
PREDICATIONS = """pmid,predicate,subject_cui,subject_name,object_cui,object_name
11,CAUSES,C0000001,Hypertension,C0000003,Kidney disease
12,CAUSES,C0000001,Hypertension,C0000003,Kidney disease
13,PRECEDES,C0000001,Hypertension,C0000003,Kidney disease
14,COMPLICATES,C0000003,Kidney disease,C0000002,Diabetes
15,CAUSES,C0000001,Hypertension,C0000004,Heart failure
16,TREATS,C0000005,Losartan,C0000003,Kidney disease
"""
PREDICTED = {
    "har": {
        "ann-1": "E11.9 N18.9", "ann-2": "N18.9 E11.9 R51.9", "ann-3": "I10 N18.9",
        "bob-1": "N18.9", "cat-1": "I10 R51.9 N18.9",
    },
    "lstm": {"ann-1": "N18.9 E11.9", "ann-2": "I10 Z99.2", "cat-1": "I10 E11.9"},
}  # fmt: skip
# visit, code, predicate, inverse, the code of the concept that is attended to, weight
ATTENDED = [
    ("ann-1", "I10", "CAUSES", False, "N18.9", 0.3),
    ("ann-1", "I10", "PRECEDES", False, "N18.9", 0.001),
    ("ann-1", "I10", "CAUSES", False, "I50.9", 0.599),
    ("ann-1", "E11.9", "COMPLICATES", True, "N18.9", 0.1),
    ("ann-2", "E11.9", "COMPLICATES", True, "N18.9", 0.2),
    ("ann-3", "I10", "CAUSES", False, "N18.9", 0.5),
]


def key(code):
    return ("diagnosis", "icd10cm", code) if code[0].isupper() else ("medication", "drug", code)


def load_clinic(graph, file):
    records = [
        f"{visit[:3]},{visit},{visit[-1]},{key(code)[1]},{code}" for visit in VISITS for code in VISITS[visit].split()
    ]
    links = [f"{key(code)[1]},{code},{cui}" for code, cui in CONCEPTS.items()]
    load(graph, Records(file("clinic.csv", "\n".join(["patient,visit,time,system,code", *records]))))
    load(graph, SemMed(file("papers.csv", PREDICATIONS)))
    load(graph, ConceptMap(file("map.csv", "\n".join(["system,code,cui", *links]))))
    load(graph, Interactions(file("pairs.csv", "drug_a,drug_b,severity\nlisinopril,losartan,major\n")))


def results(graph, run, task, *tables):
    """Each table is an edge type, its two node sets, and rows with the ids of `start` and `end`."""
    codes = sorted({code for visit in VISITS.values() for code in visit.split()})
    ids = {"visits": list(VISITS), "codes": codes, "concepts": list(CONCEPTS.values())}
    edges = []
    for edge_type, starts, ends, rows in tables:
        table = pd.DataFrame(rows)
        places = {"start": table["start"].map(ids[starts].index), "end": table["end"].map(ids[ends].index)}
        edges.append(writeback.Edges(edge_type, starts, ends, table.assign(**places)))
    fingerprint = {"clinic": Catalog(graph).loads["clinic"].digest}
    properties = {"model": run, "task": task, "started": "2020-01-01"}
    return writeback.Results(run, "clinic", fingerprint, properties, ids | {"codes": list(map(key, codes))}, edges)


def predictions(run):
    return "PREDICTED", "visits", "codes", [
        {"start": visit, "end": code, "rank": rank, "score": 1 / (1 + rank), "split": "test"}
        for visit, codes in PREDICTED[run].items()
        for rank, code in enumerate(codes.split(), 1)
    ]  # fmt: skip


def write_runs(graph):
    attended = [
        {"start": code, "end": CONCEPTS[far], "via": CONCEPTS[code], "visit": visit, "weight": weight}
        | {"predicate": predicate, "inverse": inverse}
        for visit, code, predicate, inverse, far, weight in ATTENDED
    ]
    recommended = [
        {"start": visit, "end": drug, "rank": rank, "score": 1 / (1 + rank), "split": "test"}
        | {"chosen": chosen, "interacts_with": flag}
        for visit, drug, rank, chosen, flag in [
            ("ann-1", "lisinopril", 1, True, None),
            ("ann-1", "losartan", 2, False, None),
            ("ann-3", "losartan", 1, True, "lisinopril (major); a; b (minor)"),
            ("ann-3", "lisinopril", 2, True, "losartan (major)"),
        ]
    ]
    denoised = [
        {"start": "losartan", "end": end, "predicate": predicate, "status": status, "score": score}
        for end, predicate, status, score in [
            ("N18.9", "TREATS", "kept", 0.9),
            ("E11.9", "SUGGESTED_BY_MODEL", "added", 0.5),
            ("R51.9", "SUGGESTED_BY_MODEL", "added", 0.4),
            ("I10", "CO_OCCURS_IN_COHORT", "dropped", 0.1),
        ]
    ]
    drugs = ("RECOMMENDED", "visits", "codes", recommended), ("DENOISED", "codes", "codes", denoised)
    for run in (
        ("har", "diagnosis", predictions("har"), ("ATTENDS", "codes", "concepts", attended)),
        ("lstm", "diagnosis", predictions("lstm")),
        ("diffkg", "medication", *drugs),
    ):
        writeback.write(graph, results(graph, *run))
