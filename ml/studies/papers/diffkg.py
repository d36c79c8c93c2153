"""The results table of the DiffKG slides."""

from collections.abc import Sequence

from ml.design import STANDARD, Design
from ml.experiment import Experiment
from ml.options import require_choice
from ml.studies.lab import Lab
from ml.studies.papers import published
from ml.studies.papers.protocol import Budget, Planned, Reproduction, Table, measured, objection_to, sizes
from ml.tasks import Fold

_MIMIC_III = {"patients": 46_520, "visits": 58_976}


def reproduce_diffkg(lab: Lab, budget: Budget, names: Sequence[str] = ()) -> Reproduction:
    """SafeDrug's rules apply to the whole of MIMIC-III only. Any other cohort is taken as it is."""
    for name in names:
        require_choice("--table", name, ["results"])
    is_mimic = sizes(lab.cohort) == _MIMIC_III
    design = Design(rules="safedrug") if is_mimic else STANDARD
    task = lab.task(Experiment("frequency", "topn", design=design))
    counts = [(what, ours, published.DIFFKG_COHORT[what]) for what, ours in sizes(task.cohort).items()]
    objection = objection_to(lab.cohort.name, "SafeDrug's MIMIC-III cohort", counts, budget)

    rows: dict[str, Sequence[float | None]] = {**published.DIFFKG_RESULTS, "EASE": [None] * 2, "frequency": [None] * 2}
    plan = [
        Planned(row, metric, row.lower(), {}, [metric], figure)
        for row, figures in rows.items()
        for metric, figure in zip(("recall@20", "ndcg@20"), figures, strict=True)
    ]
    cells = measured(lab, {"results": plan}, budget, "topn", design, scale=1)["results"]
    notes = [
        objection or "The cohort has the size of SafeDrug's. If it is that, the figures are comparable.",
        *task.cohort.notes,
        f"Of each patient's codes 20% are for test, as in the slides, and 10% more pick the best epoch. "
        f"{len(task.patients(Fold.TEST)):,} patients are tested. EASE and frequency are our additions.",
    ]
    table = Table("results", "Top-N recommendation. Published: SafeDrug's MIMIC-III cohort", 4, not objection, cells)
    return Reproduction("diffkg", lab.cohort.name, lab.fingerprint, budget.seeds, not objection, [table], notes)
