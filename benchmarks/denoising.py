"""Plant false edges among those that DiffKG reads, and measure how well its scores tell them from the real ones.

uv run python -m benchmarks.denoising COHORT [SEEDS]

It reads the graph that `kg` uses, and writes nothing. The false edges are copies of a tenth of the real ones with their
objects swapped, so each concept and predicate has its usual share of them.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from graphdb.connection import connect
from graphdb.home import Home
from ml.bridge import GraphStore
from ml.controls import rewired
from ml.experiment import Experiment
from ml.knowledge import Knowledge, concept_graph
from ml.models.diffkg.item_graph import ItemGraph
from ml.trainer import fit

SHARE = 0.1


def with_false_edges(knowledge: Knowledge, random: np.random.Generator) -> Knowledge:
    graph, ends = knowledge.graph, knowledge.graph.edge_index.numpy()
    backward, predicates = knowledge.decode(graph.edge_type.numpy())
    subjects, objects = np.where(backward, ends[::-1], ends)
    real = np.unique([subjects, predicates, objects], axis=1)
    # Ends that a code maps to swap with their like, or a false edge could be told by which concepts it joins.
    copied = real[:, random.random(real.shape[1]) < SHARE]
    false = rewired(copied, random, 2 * knowledge.is_codeless[copied[0]] + knowledge.is_codeless[copied[2]])
    edges = {
        (graph.concepts[s], graph.predicates[p], graph.concepts[o], False) for s, p, o in np.hstack([real, false]).T
    }
    return replace(knowledge, graph=concept_graph(graph.concepts, edges))


def pairs_of(graph: ItemGraph, subjects: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """Numbered alike in graphs that keep different concepts."""
    names = np.concatenate([np.arange(graph.items), graph.items + graph.concepts])
    return np.minimum(names[subjects], names[objects]) << 32 | np.maximum(names[subjects], names[objects])


def auc(scores: np.ndarray, is_real: np.ndarray) -> float:
    return stats.mannwhitneyu(scores[is_real], scores[~is_real]).statistic / is_real.sum() / (~is_real).sum()


def main() -> None:
    cohort, seeds = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 3
    experiment = Experiment("diffkg", "medication", changes={"members": 1, "epochs": 5})
    with connect(Home.locate()) as server:
        store = GraphStore(server, cohort)
        task, knowledge = experiment.inputs(experiment.split(store), store)
    clean = ItemGraph.lifted(knowledge, knowledge.graph.num_nodes)
    print("| Seed | Real pairs | False | AUC of the scores | Of degree alone | Real kept | False kept |")
    print("|--:" * 7 + "|")
    for seed in range(seeds):
        model = replace(experiment, seed=seed).untrained(task, with_false_edges(knowledge, np.random.default_rng(seed)))
        fit(model)
        triples = model.denoised_triples().query(f"predicate < {len(knowledge.graph.predicates)}")
        triples = triples[~pd.Index(model.graph.pair(triples["subject"], triples["object"])).duplicated()]
        subjects, objects = triples["subject"].to_numpy(), triples["object"].to_numpy()
        is_real = np.isin(pairs_of(model.graph, subjects, objects), pairs_of(clean, *clean.triples[::2]))
        degrees, is_kept = np.bincount(np.concatenate([subjects, objects])), triples["status"].eq("kept").to_numpy()
        by_degree = auc(degrees[subjects] * degrees[objects], is_real)
        aucs = f"{auc(triples['score'].to_numpy(), is_real):.3f} | {max(by_degree, 1 - by_degree):.3f}"
        kept = f"{is_kept[is_real].mean():.1%} | {is_kept[~is_real].mean():.1%}"
        print(f"| {seed} | {is_real.sum():,} | {(~is_real).sum():,} | {aucs} | {kept} |", flush=True)


if __name__ == "__main__":
    main()
