"""The cohorts and graphs of HAR's speed table, held in memory so that no server is needed."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ml.arrays import incidence, owners
from ml.cohort import Cohort
from tests.ml.worlds import cohort_of

CODES, PATIENTS = 1_297, 7_177


@dataclass
class Inputs:
    """A `Store`. Its triples count as in scope whatever their predicate, and come in order of falling evidence."""

    people: Cohort
    triples: pd.DataFrame

    def cohort(self, level="given"):
        return self.people

    def edges(self, concepts, reach):
        forward = self.triples.set_axis(["source", "predicate", "target"], axis=1).assign(backward=False)
        backward = forward.assign(source=forward["target"], target=forward["source"], backward=True)
        edges = pd.concat([forward, backward]).sort_index(kind="stable").reset_index(drop=True)
        mapped = edges[edges["source"].isin(concepts) & edges["target"].isin(concepts)]
        edges = mapped if reach.mapped_only else edges
        if reach.fan_out:
            best = edges.groupby("target").head(reach.fan_out), mapped.groupby("target").head(reach.mapped_fan_out)
            edges = pd.concat(best).drop_duplicates()
        for _ in range(reach.hops - 1):
            concepts = {*concepts, *edges["source"][edges["target"].isin(concepts)]}
        return list(edges[edges["target"].isin(concepts)].itertuples(index=False, name=None))


def heavy_tail(count: int) -> np.ndarray:
    chances = 1 / np.arange(5, count + 5) ** 0.8
    return chances / chances.sum()


def generated_cohort(
    concepts: list[str], patients: int = PATIENTS, longest: int = 0, codes: float = 7.5, most_visits: int = 0
) -> Cohort:
    """As in MIMIC-III, a patient has 2.7 visits and a visit 7.5 codes. With `longest`, every 16th has that many.

    With `most_visits`, patients have 3.8 visits as in MIMIC-IV, with a long tail up to that number.
    """
    random, chances = np.random.default_rng(0), heavy_tail(len(concepts))
    counts = 1 + random.geometric(0.6, patients)
    if most_visits:
        counts = (2 + 5.45 * random.pareto(3.4, patients)).astype(np.int64).clip(max=most_visits)
    if longest:
        counts[::16] = longest
    sizes = 1 + random.poisson(codes - 1, counts.sum())
    drawn = np.concatenate([random.choice(len(concepts), size, replace=False, p=chances) for size in sizes])
    return cohort_from(counts, owners(sizes), drawn, [[concept] for concept in concepts])


def generated(concepts: int = CODES, triples: int = 20_000, predicates: int = 9, **cohort: float) -> Inputs:
    """Codes and the ends of edges follow one heavy tail. The defaults are the sizes of the paper's experiments."""
    random, names = np.random.default_rng(0), np.array([f"c{number}" for number in range(concepts)], object)
    subjects, objects = random.choice(concepts, (2, 2 * triples), p=heavy_tail(concepts))
    table = pd.DataFrame({"s": subjects, "p": random.integers(predicates, size=2 * triples), "o": objects})
    table = table[subjects != objects].drop_duplicates().head(triples)
    table = table.assign(s=names[table["s"]], p=table["p"].map("P{}".format), o=names[table["o"]])
    return Inputs(generated_cohort(names[:CODES].tolist(), **cohort), table)


def wide(concepts: int) -> Inputs:
    """With 64 predicates and ten triples a concept. Evidence is random, so a cap keeps rare neighbours too."""
    return generated(concepts, 10 * concepts, 64)


def dense_triples(data: Path, **cohort: int) -> Inputs:
    """A generated cohort on SemMedDB's hubs, the commonest codes on the largest."""
    triples = _triples(data / "semmed" / "dense_triples.csv.gz")
    hubs = pd.concat([triples["subject"], triples["object"]]).value_counts().index.tolist()
    return Inputs(generated_cohort(hubs, **cohort), triples)


def meps_rounds(data: Path, share: float = 1) -> Inputs:
    """This share of its records. Its codes are linked by the concept map alone."""
    records = pd.read_csv(data / "cohorts" / "meps_rounds.csv.gz", dtype={"patient": str, "code": str})
    records = records.sort_values(["patient", "time"]).head(round(share * len(records)))
    (visits, _), (codes, names) = pd.factorize(records["visit"]), pd.factorize(records["code"])
    links = pd.read_csv(data / "knowledge" / "concept_map.csv.gz", dtype=str).query("system == 'icd9cm'")
    concepts = links.groupby("code")["cui"].agg(list).to_dict()
    counts = records.groupby("patient")["visit"].nunique().to_numpy()
    cohort = cohort_from(counts, visits, codes, [concepts.get(name, []) for name in names])
    return Inputs(cohort, _triples(data / "knowledge" / "open_triples.csv.gz"))


def _triples(file: Path) -> pd.DataFrame:
    table = pd.read_csv(file, keep_default_na=False).sort_values("evidence", ascending=False, ignore_index=True)
    return table[["subject", "predicate", "object"]].drop_duplicates().query("subject != object")


def cohort_from(counts: np.ndarray, visits: np.ndarray, codes: np.ndarray, concepts: list[list[str]]) -> Cohort:
    times = 30.0 * np.arange(counts.sum())
    return replace(
        cohort_of([[[]]], concepts),
        patients=[f"p{number}" for number in range(len(counts))],
        visit_counts=counts,
        visits=[f"v{number}" for number in range(len(times))],
        records=incidence(visits, codes, (len(times), len(concepts))),
        times=times,
    )
