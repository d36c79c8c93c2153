"""What a run reports of itself once it is trained."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from ml.demographics import subgroups
from ml.describing import follow_up, follow_up_note
from ml.evaluation import Outcomes, outcomes, prescription_ratios
from ml.metrics import calibration, hits_of, values_of
from ml.models.har import Har, faithfulness
from ml.models.model import Model
from ml.prescribing import Caution
from ml.resuming import Epoch
from ml.tasks import Diagnosis, Fold, Task, VisitTask
from ml.trainer import best_of

_FEW_CASES = 100
_PROBED_PATIENTS = 1_000
_LIMITS = (math.inf, 1, 0.75, 0.5, 0.25, 0)
UNCHECKED = "Nothing was checked for interactions: no data on these drugs was loaded when this run was trained."


def measure(model: Model, baseline: Model, epochs: list[Epoch], caution: Caution | None) -> dict[str, Any]:
    task = model.task
    report = measure_test(model, baseline, caution) | {
        "validation": outcomes(model, Fold.VALIDATION, caution).values(),
        "best_epoch": best_of(epochs).number if epochs else None,
        "epochs": [asdict(epoch) for epoch in epochs],
    }
    if isinstance(model, Har) and (moves := faithfulness(model, task.patients(Fold.TEST)[:_PROBED_PATIENTS])):
        report["faithfulness"] = moves
    return report


def measure_test(model: Model, baseline: Model, caution: Caution | None) -> dict[str, Any]:
    task, test = model.task, outcomes(model, Fold.TEST, caution)
    truth = task.truth(Fold.TEST)[test.rankings.cases]
    counted = np.diff(truth.indptr) > 0
    ranked, truth = test.rankings.codes[counted], truth[counted]
    notes = [*task.cohort.notes, *model.notes]
    report: dict[str, Any] = {
        "test": test.values(),
        **{f"test_{part}": test.values(part) for part in test.ratios if part != "all"},
        "test_by_subgroup": _by_subgroup(task, test),
        "frequency_baseline": outcomes(baseline, Fold.TEST).values(),
        "test_by_frequency": {name: [group.value for group in groups] for name, groups in test.by_frequency.items()},
        "patients": {fold.name.lower(): len(task.patients(fold)) for fold in Fold if fold != Fold.UNUSED},
        "test_cases": len(ranked),
        "codes": model.knowledge.links.shape[0],
        "codes_mapped": int(np.count_nonzero(np.diff(model.knowledge.links.indptr))),
        "edges_used": model.edges_used,
        "notes": notes,
    }
    if isinstance(task, Diagnosis):
        report["follow_up"] = follow_up(task.cohort)
        notes.insert(0, follow_up_note(task.cohort))
    if model.gives_probabilities:
        error, report["calibration"] = calibration(test.rankings.scores[counted], hits_of(ranked, truth))
        report["test"]["calibration_error"] = error
    if caution and task.severities.nnz:
        report["interaction_limits"] = _trade_off(model, test, caution)
        known = np.count_nonzero(np.diff(task.severities.indptr))
        notes.append(
            f"Interactions count from the severity {caution.severity}. The lists name {known:,} of the "
            f"{len(task.vocabulary):,} drugs with another of them; nothing is known of the rest."
        )
    elif caution:
        notes.append(f"{UNCHECKED} See `kg load interactions`.")
    if len(ranked) < _FEW_CASES:
        notes.append(f"With only {len(ranked)} test cases, these figures are rough.")
    if unknown := np.isin(truth.indices, task.vocabulary, invert=True).sum():
        notes.append(f"{unknown:,} of {truth.nnz:,} test labels are not in the vocabulary, and count as misses.")
    if model.settings.reach and not model.knowledge.graph.num_edges:
        notes.append("No edge reaches this cohort's codes, so the model learned without knowledge. See `kg status`.")
    return report


def _by_subgroup(task: Task, test: Outcomes) -> dict[str, dict[str, float]]:
    cases, ratios = test.rankings.cases, test.ratios["all"]
    visits = cases if isinstance(task, VisitTask) else task.cohort.index_visits[cases]
    counted = ratios["recall@20"].denominator > 0
    return {
        name: {"patients": len(np.unique(test.patients[members])), "cases": int(members.sum())}
        | values_of({metric: ratio.only(members) for metric, ratio in ratios.items()})
        for name, is_in in subgroups(task.cohort).items()
        if (members := is_in[visits] & counted).any()
    }


def _trade_off(model: Model, test: Outcomes, caution: Caution) -> list[dict[str, float | None]]:
    """What each limit on interactions costs. None is no limit."""
    rows = []
    for limit in _LIMITS:
        found = values_of(prescription_ratios(model.task, test.rankings.cases, test.margins, caution, limit)["all"])
        shown = {name: found.get(name) for name in ("jaccard", "f1", "set_size", "interaction_rate")}
        rows.append({"limit": limit if math.isfinite(limit) else None, **shown})
    return rows
