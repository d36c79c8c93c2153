"""Measure how much of the public cohorts reaches the knowledge graph, and how long deriving takes at full size.

    uv run python -m benchmarks.mapping coverage DATA
    uv run python -m benchmarks.mapping speed DATA [SCALE]

DATA holds the public data sets that docs/results.md lists. `speed` generates a MRCONSO of 17 million rows, 400,000
concepts and a cohort of 30,000 diagnoses and 5,000 drugs, each times SCALE. Deriving reads no edge of the knowledge
graph, so each concept gets just one.
"""

import csv
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

import duckdb

from benchmarks.servers import scratch_home
from graphdb.connection import Graph, connect
from graphdb.loading import load
from graphdb.mapping import derive
from graphdb.progress import silent
from graphdb.sources import ConceptMap, DrugMap, Interactions, Mimic, Records, Source, Triples
from graphdb.sources.code_names import cms_titles
from graphdb.status import graph_status

PRESCRIPTIONS = {"mimic3_demo": "PRESCRIPTIONS.csv", "mimic4_demo": "hosp/prescriptions.csv.gz"}
CLASSED = "MATCH (drug:Medication) WHERE EXISTS { (drug)-[:IN_CLASS]->() } RETURN drug.code"


def coverage(graph: Graph, data: Path) -> None:
    sources = [Mimic(data / name) for name in PRESCRIPTIONS]
    sources += [Records(data / f"cohorts/{name}.csv.gz") for name in ("diabetes130", "meps_years")]
    sources += [Triples(data / "knowledge/open_triples.csv.gz"), ConceptMap(data / "knowledge/concept_map.csv.gz")]
    for source in (*sources, *_drug_sources(data)):
        load(graph, source)
    print("| Cohort | Kind | Records | Linked | By rung |\n|---|---|--:|--:|---|")
    for row in graph_status(graph).coverage:
        records = row["records"]
        rungs = ", ".join(f"{how} {count / records:.1%}" for how, count in row["records_by_how"].items())
        print(f"| {row['cohort']} | {row['kind']} | {records:,} | {row['records_mapped'] / records:.1%} | {rungs} |")
    classed = [record[0] for record in graph.stream(CLASSED, {})]
    print("\n| Cohort | MAIN prescriptions with an ATC class |\n|---|--:|")
    for name, file in PRESCRIPTIONS.items():
        [(share,)] = duckdb.execute(
            r"""SELECT avg(list_contains(?, regexp_replace(lower(trim(drug)), '\s+', ' ', 'g'))::INT)
                FROM read_csv(?, all_varchar = true) WHERE drug_type = 'MAIN'""",
            [classed, str(data / name / file)],
        ).fetchall()
        print(f"| {name} | {share:.1%} |")


def speed(graph: Graph, data: Path, folder: Path, scale: float) -> None:
    print("| Step | Seconds |\n|---|--:|")
    for source in (*_generated(data, folder, scale), *_drug_sources(data)):
        start = time.perf_counter()
        load(graph, source)
        print(f"| Load {source.default_name} | {time.perf_counter() - start:.1f} |", flush=True)
    start = time.perf_counter()
    with graph.sole_writer():
        derive(graph, silent)
    print(f"| Derive when nothing has changed | {time.perf_counter() - start:.1f} |")
    [edges] = next(graph.stream("MATCH ()-[edge:DDI]->() RETURN count(edge)", {}))
    print(f"\n{edges:,} DDI edges")


def _drug_sources(data: Path) -> list[Source]:
    maps = ["RxNorm_to_ATC.csv", "ndc2RXCUI.txt", "gsn_atc_ndc_mapping.csv.gz", "WHO_ATC-DDD_2024-07-31.csv"]
    return [*(DrugMap(data / "maps" / name) for name in maps), Interactions(data / "knowledge/interactions.csv.gz")]


def _generated(data: Path, folder: Path, scale: float) -> list[Source]:
    random = Random(0)
    concepts = [f"C{number:07}" for number in range(int(400_000 * scale))]
    icd = [(system, code) for system in ("icd9cm", "icd10cm", "icd10pcs") for code in cms_titles(system)]
    names = duckdb.read_csv(str(data / "knowledge/interactions.csv.gz")).project("drug_a").distinct().order("1")
    drugs = [("drug", f"{name} {mg} mg") for (name,) in names.fetchall() for mg in (5, 10, 20, 40)]
    codes = random.sample([code for code in icd if code[0] != "icd10pcs"], int(30_000 * scale))
    codes += random.sample(drugs, int(5_000 * scale))
    records = ((at // 10, at // 10, 1, *code) for at, code in enumerate(codes))
    triples = ((cui, "AFFECTS", concepts[0], f"Disorder of kind {cui}") for cui in concepts)
    atoms = [(system.upper(), "PT", _dotted(code) if system == "icd9cm" else code) for system, code in icd]
    atoms += [("RXNORM", "SCD", str(rxcui)) for rxcui in range(1, 200_000)]
    with (folder / "MRCONSO.RRF").open("w") as file:
        for vocabulary, term_type, code in random.sample(atoms, int(len(atoms) * scale)):
            cui = f"C{random.randrange(4 * len(concepts)):07}"  # most codes' concepts are not in the literature
            start = f"{cui}|ENG|P|L0000005|PF|S0007492|Y|A26634265||M0019694|D012711"
            file.write(f"{start}|{vocabulary}|{term_type}|{code}|Some name of a usual length for {code}|0|N|256|\n")
            file.write(f"{start}|SNOMEDCT_US|SY|22298006|Some name of a usual length for it|0|N|256|\n" * 45)
    return [
        Records(_write(folder / "cohort.csv", "patient visit time system code", records)),
        Triples(_write(folder / "concepts.csv", "subject predicate object subject_name", triples)),
        ConceptMap(folder / "MRCONSO.RRF"),
    ]


def _dotted(code: str) -> str:
    return f"{code[: (at := 4 if code[0] == 'E' else 3)]}.{code[at:]}".rstrip(".")


def _write(path: Path, header: str, rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return path


def main() -> None:
    what, data, *scale = sys.argv[1:]
    with scratch_home() as home, connect(home) as graph:
        if what == "coverage":
            coverage(graph, Path(data))
        else:
            speed(graph, Path(data), home.folder("generated"), float(scale[0]) if scale else 1)


if __name__ == "__main__":
    main()
