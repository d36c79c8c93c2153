"""Which model is best on a cohort, and whether the knowledge graph helped."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from types import MappingProxyType
from typing import Any

from ml.design import Design
from ml.experiment import Experiment
from ml.options import require_choice
from ml.prescribing import Caution
from ml.scores import OutsideModel
from ml.studies import verdicts
from ml.studies.intervals import FEWEST_PATIENTS, Estimate, figures
from ml.studies.lab import Lab
from ml.studies.lineup import CONTROLS, Lineup, control_label, with_controls
from ml.studies.results import Result, tested
from ml.studies.tuning import tune
from ml.tasks import Fold

SCOPES = {"on rare codes": "rare/ndcg@10", "on new codes": "new/ndcg@10"}
"""Where the graph is judged, besides overall by the task's watched metric. Fixed, so that no result can pick them."""
ALSO_SHOWN = {
    "diagnosis": ["last_visit/precision@10"],
    "medication": ["last_visit/precision@10", "jaccard", "prauc", "interaction_rate"],
    "topn": ["ndcg@20"],
}


@dataclass(frozen=True)
class Row:
    label: str
    model: str | None
    control: str | None
    settings: dict[str, Any]
    edges_used: int
    seconds: float | None
    """A run."""
    validation: float | None
    test: dict[str, Estimate]


@dataclass(frozen=True)
class Difference:
    label: str
    against: str
    test: dict[str, Estimate]


@dataclass(frozen=True)
class Comparison:
    cohort: str
    task: str
    design: dict[str, Any]
    fingerprint: dict[str, str]
    patients: dict[str, int]
    seeds: int
    trials: int
    metrics: list[str]
    rows: list[Row]
    differences: list[Difference]
    findings: list[verdicts.Finding]
    verdicts: list[str]
    notes: list[str]


def compare(
    lab: Lab,
    lineup: Lineup,
    seeds: int,
    *,
    trials: int = 0,
    metrics: Sequence[str] = (),
    finished: Mapping[str, Result] = MappingProxyType({}),
) -> Comparison:
    """With `trials`, every row is first tuned with that budget: the controls too, lest tuning pass for knowledge.

    `finished` has more rows, by label, from models that were trained elsewhere on the same split.
    """
    task = lab.task(lineup.first)
    [probe] = lab.repeat({"frequency": lineup.baselines["frequency"]}, seeds)["frequency"]
    shared = [name for name in probe.metrics if all(name in result.metrics for result in finished.values())]
    for metric in metrics:  # before the long runs
        require_choice("--metric", metric, shared)
    scopes = {"overall": task.watched} | {scope: name for scope, name in SCOPES.items() if name in probe.metrics}
    usual = [name for name in (task.watched, *ALSO_SHOWN[task.name], *scopes.values()) if name in shared]
    shown = list(dict.fromkeys(metrics or usual))

    readers = [label for label, experiment in lineup.named.items() if experiment.settings.reach]
    controlled = [label for label in readers if lab.inputs(lineup.named[label]).knowledge.graph.num_edges]
    arms: dict[str, Experiment] = {}
    for label, experiment in lineup.everyone.items():
        arms |= with_controls(label, experiment) if label in controlled else {label: experiment}
    if trials:
        arms = {label: search.best.experiment for label, search in tune(lab, arms, trials).items()}
    results = {label: [result] for label, result in finished.items()} | lab.repeat(arms, seeds)

    measured = figures(results, list(dict.fromkeys([*shown, *scopes.values()])))
    rows = [
        _row(label, arms.get(label), runs, {name: measured[label][name].estimate() for name in shown})
        for label, runs in results.items()
    ]
    differences = [
        Difference(one, other, {name: (measured[one][name] - measured[other][name]).estimate() for name in shown})
        for one, other in _pairs(lineup, list(finished), controlled, results)
    ]
    found = verdicts.findings(measured, controlled, scopes, seeds)
    sentences = [
        verdicts.on_the_best(measured, [*finished, *lineup.everyone], task.watched, seeds),
        *(
            verdicts.on_the_graph(label, found, seeds)
            if label in controlled
            else f"No edge of the knowledge graph reaches {label}, so it cannot have helped. See `kg status`."
            for label in readers
        ),
    ]
    patients = {fold.name.lower(): len(task.patients(fold)) for fold in (Fold.TRAIN, Fold.VALIDATION, Fold.TEST)}
    design = lineup.first.design
    cautions = _cautions(patients, design, seeds, list(finished))
    return Comparison(
        lab.cohort.name, task.name, design.described(), lab.fingerprint, patients, seeds, trials, shown,
        rows, differences, found, sentences, [*task.cohort.notes, *cautions],
    )  # fmt: skip


def _row(label: str, experiment: Experiment | None, runs: list[Result], test: dict[str, Estimate]) -> Row:
    if experiment is None:
        return Row(label, None, None, {}, runs[0].edges_used, None, None, test)
    seconds, validation = fmean(run.seconds for run in runs), fmean(run.validation for run in runs)
    settings = asdict(experiment.settings)
    return Row(label, experiment.model, experiment.control, settings, runs[0].edges_used, seconds, validation, test)


def _pairs(
    lineup: Lineup, finished: list[str], controlled: list[str], results: Mapping[str, list[Result]]
) -> list[tuple[str, str]]:
    """The first model against the others, and each against its controls and the baseline that validates best."""
    strongest = max(lineup.baselines, key=lambda label: fmean(run.validation for run in results[label]))
    first, *others = asked = [*lineup.named, *finished]
    pairs = []
    for label in asked:
        controls = [control_label(label, control) for control in CONTROLS if label in controlled]
        rivals = [*others, *lineup.baselines] if label == first else [strongest]
        pairs += [(label, other) for other in dict.fromkeys([*controls, *rivals]) if other != label]
    return pairs


def outside_result(lab: Lab, lineup: Lineup, file: Path) -> Result:
    model = OutsideModel(lab.task(lineup.first), file)
    return tested(model, Caution.without_limit(model.task.severities, lineup.first.design.severity))


def _cautions(patients: Mapping[str, int], design: Design, seeds: int, finished: list[str]) -> list[str]:
    notes = [f"{label} is one run, so its intervals leave out the spread between seeds." for label in finished]
    if seeds == 1:
        notes.append("With one seed, the intervals leave out the spread between seeds.")
    if patients["test"] < FEWEST_PATIENTS:
        notes.append(f"With fewer than {FEWEST_PATIENTS} test patients, there are no intervals.")
    if (design.training_patients or 0) > patients["train"]:
        notes.append(f"There are only {patients['train']:,} patients to train on, so all were used.")
    return notes
