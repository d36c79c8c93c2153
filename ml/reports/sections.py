"""What a report says of one run."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from ml import checkpoint
from ml.arrays import Indices, spans
from ml.cohort import Cohort
from ml.demographics import KIND
from ml.describing import characteristics
from ml.evaluation import in_batches
from ml.experiment import Experiment, no_knowledge
from ml.metrics import GROUPS
from ml.models import MODELS
from ml.models.diffkg import DenoisingModel
from ml.models.har import Har
from ml.models.model import Model
from ml.pictures.charts import Charts
from ml.runs import Run
from ml.studies.comparison import ALSO_SHOWN, SCOPES
from ml.studies.intervals import figures
from ml.studies.lineup import BASELINES
from ml.studies.results import Result, tested, train
from ml.tasks import Fold, Task
from ml.trainer import Progress, silent

Rows = list[dict[str, Any]]
SMALLEST_CELL = 11
"""A smaller count of patients is not shown, lest it single anyone out."""
_STAGES = ["first", "second", "third", "later"]
_RELATIONS_SHOWN, _PATIENTS_PROBED = 6, 2000


@dataclass(frozen=True)
class Section:
    title: str
    summary: str
    tables: dict[str, Rows]
    charts: Charts
    notes: list[str]


def section_on(run: Run, model: Model, progress: Progress = silent) -> Section:
    report, config, task = run.report(), run.config, model.task
    results = {run.name: tested(model, checkpoint.caution(run))} | _baselines(run, task, progress)
    tables = {
        "Cohort": [
            {"": key, task.cohort.name: value} for key, value in characteristics(task.cohort, SMALLEST_CELL).items()
        ],
        "Coverage by the knowledge graph": _coverage(task.cohort),
        "Test scores, with 95% intervals over patients": _scores(task, results),
        "Subgroups of the test split": _subgroups(report, task.watched),
        "What denoising changed": _denoising(model),
    }
    charts = Charts()
    if report["epochs"]:
        charts.learning(report["epochs"], report["best_epoch"], model.watched)
    fifths = [f"fifth{group + 1}/accuracy@20" for group in range(GROUPS)]
    charts.by_frequency({label: [result.value(fifth) for fifth in fifths] for label, result in results.items()})
    if report.get("calibration"):
        charts.calibration(report["calibration"])
    if isinstance(model, Har) and model.edges_used:
        charts.attention(_attention_by_stage(model))
    if "real_interaction_rate" in report["test"]:
        charts.interactions(report["interaction_limits"], report["test"]["real_interaction_rate"])
    control = f", with the control {config['control']!r} for a graph" if config.get("control") else ""
    summary = (
        "{model} ({preset} settings, seed {seed}) for {task} on {cohort}, started {started}".format(**config)
        + f"{control}. It read {report['edges_used']:,} edges. Patients: "
        + ", ".join(f"{count:,} {fold}" for fold, count in report["patients"].items())
    )
    caveat = "These are single runs. `kg compare` adds the spread between seeds, and says whether the graph helped."
    notes = [note for note in report["notes"] if "no later visit" not in note]  # the table has that, small cells hidden
    return Section(run.name, f"{summary}.", tables, charts, [caveat, *notes])


def _baselines(run: Run, task: Task, progress: Progress) -> dict[str, Result]:
    """They get every training label, even where the run's preset narrows the vocabulary."""
    task, results = replace(task, vocabulary=np.union1d(task.vocabulary, _narrowed_away(task))), {}
    for name in (name for name in BASELINES if task.name in MODELS[name]):
        experiment = Experiment(name, task.name, design=checkpoint.design_of(run))
        results[f"{name} baseline"] = train(experiment, task, no_knowledge(task), Fold.TEST, progress)
    return results


def _narrowed_away(task: Task) -> Indices:
    return np.setdiff1d(task.training_baskets.indices, task.readable)


def _scores(task: Task, results: dict[str, Result]) -> Rows:
    wanted = dict.fromkeys([task.watched, *ALSO_SHOWN[task.name], *SCOPES.values()])
    metrics = [name for name in wanted if all(name in result.metrics for result in results.values())]
    (own, ours), *others = figures({label: [result] for label, result in results.items()}, metrics).items()
    rows = [
        {"model": label} | {name: one[name].estimate().text() for name in metrics}
        for label, one in [(own, ours), *others]
    ]
    for label, theirs in others:
        rows.append(
            {"model": f"lead over the {label}"}
            | {name: (ours[name] - theirs[name]).estimate().text("+") for name in metrics}
        )
    return rows


def _coverage(cohort: Cohort) -> Rows:
    codes = cohort.codes.assign(records=cohort.records.sum(axis=0), mapped=cohort.codes["concepts"].map(len) > 0)
    return [
        {
            "kind": kind,
            "codes": f"{len(some):,}",
            "codes that reach a concept": f"{some['mapped'].mean():.0%}",
            "records that do": f"{np.average(some['mapped'], weights=some['records']):.0%}",
        }
        for kind, some in codes[(codes["records"] > 0) & (codes["kind"] != KIND)].groupby("kind")
    ]


def _subgroups(report: dict[str, Any], metric: str) -> Rows:
    return [
        {"subgroup": name, "patients": f"{found['patients']:,}", metric: f"{found[metric]:.4f}"}
        for name, found in report.get("test_by_subgroup", {}).items()
        if found["patients"] >= SMALLEST_CELL
    ]


def _denoising(model: Model) -> Rows:
    if not isinstance(model, DenoisingModel) or not (parts := [table for _, _, table in model.denoised_edges()]):
        return []
    edges = pd.concat(parts, ignore_index=True)
    counts = pd.crosstab(edges["predicate"], edges["status"]).reindex(
        columns=["kept", "dropped", "added"], fill_value=0
    )
    counts = counts.loc[counts.sum(axis=1).nlargest(12).index]
    totals = {"predicate": "all"} | edges["status"].value_counts().reindex(counts.columns, fill_value=0).to_dict()
    return [totals, *counts.reset_index().to_dict("records")]


@torch.no_grad()
def _attention_by_stage(model: Har) -> pd.DataFrame:
    """relations x stages, over test patients. Each visit counts the same."""
    counts, patients = model.task.cohort.visit_counts, model.task.patients(Fold.TEST)[:_PATIENTS_PROBED]
    edges = pd.concat(model.attention(batch) for batch in in_batches(model, patients))
    backward, predicates = model.knowledge.decode(edges["relation"].to_numpy())
    names = pd.Index(model.knowledge.graph.predicates)[predicates] + np.where(backward, "", " (inverse)")
    stages = spans(0 * counts, counts)[edges["visit"]].clip(max=len(_STAGES) - 1)
    shares = (edges["weight"] / edges.groupby("visit")["weight"].transform("sum")).groupby([names, stages]).sum()
    table = shares.unstack(fill_value=0).rename(columns=dict(enumerate(_STAGES)))
    return (table / table.sum()).loc[table.sum(axis=1).nlargest(_RELATIONS_SHOWN).index]
