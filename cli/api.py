"""medkg for notebooks. Each method runs the code of the command that it is named after."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cli.design import design_of
from graphdb import loading
from graphdb.catalog import Catalog
from graphdb.connection import connect
from graphdb.home import Home
from graphdb.progress import Progress, silent
from graphdb.queries import Question
from graphdb.selection import Criteria, read_selection, select
from graphdb.sources import Source
from ml import bridge
from ml.dataset import VisitGraphs
from ml.describing import characteristics
from ml.design import Design
from ml.experiment import Experiment
from ml.findings import Bounds
from ml.runs import Run, Runs


class Workspace(ExitStack):
    """A home and its graph. Close it, or use it in a `with` block."""

    def __init__(self, home: Home | None = None, progress: Progress = silent) -> None:
        super().__init__()
        self.home, self._progress = home or Home.locate(), progress
        self.graph = self.enter_context(connect(self.home, progress))
        self.runs = Runs(self.home.folder("runs"))

    def __enter__(self) -> Self:
        return self

    def load(self, source: Source, name: str | None = None) -> loading.LoadSummary:
        rejects = self.home.folder("rejected")
        return loading.load(self.graph, source, name, rejects_folder=rejects, progress=self._progress)

    def choose(self, name: str, base: str | None = None, **criteria: Any) -> dict[str, Any]:
        """`criteria` are those of `graphdb.selection.Criteria`. Returns what `describe` does."""
        notes = select(self.graph, name, base, Criteria(**criteria), self._progress).notes
        return self.describe(name) | {"notes": notes}

    def describe(self, cohort: str | None = None) -> dict[str, Any]:
        store = bridge.GraphStore(self.graph, cohort)
        _, attrition, notes = (
            read_selection(self.graph, store.name) if Catalog(self.graph).selection(cohort) else ({}, [], [])
        )
        table = characteristics(store.cohort())
        return {"cohort": store.name, "attrition": attrition, "characteristics": table, "notes": notes}

    def visit_graphs(
        self, cohort: str | None = None, *, sources: Sequence[str] = (), fold: str = "train", **options: Any
    ) -> VisitGraphs:
        """The subgraphs that `train("har", **options)` reads, with the diagnoses that follow each visit."""
        experiment, store = _experiment("har", options), bridge.GraphStore(self.graph, cohort, sources)
        return VisitGraphs(*experiment.inputs(experiment.split(store), store), experiment.settings.reach, fold)

    def train(
        self,
        model: str,
        cohort: str | None = None,
        *,
        run: str | None = None,
        sources: Sequence[str] = (),
        resume: bool = False,
        **options: Any,
    ) -> Run:
        """`options` are those of `kg train`, and any setting of the model."""
        store = bridge.GraphStore(self.graph, cohort, sources)
        return _experiment(model, options).run(store, self.runs, run, self._progress, resume=resume)

    def evaluate(self, run: Run | str, cohort: str | None = None) -> dict[str, Any]:
        return bridge.evaluate_on(self.graph, self._open(run), cohort) if cohort else self._open(run).report()

    def predict(self, run: Run | str, records: Path | str, **options: Any) -> pd.DataFrame:
        """The table's `attrs["notes"]` says what was passed over."""
        prediction = bridge.predict_records(self._open(run), Path(records), **options)
        prediction.table.attrs["notes"] = prediction.notes
        return prediction.table

    def writeback(self, run: Run | str, **bounds: Any) -> bridge.WritebackSummary:
        return bridge.write_back(self.graph, self._open(run), Bounds(**bounds), self._progress)

    def query(self, name_or_cypher: str, /, **parameters: Any) -> pd.DataFrame:
        return pd.DataFrame(Question.of(name_or_cypher, parameters).rows(self.graph))

    def _open(self, run: Run | str) -> Run:
        return run if isinstance(run, Run) else self.runs.open(run)


def _experiment(model: str, options: dict[str, Any]) -> Experiment:
    def taken(kind: type) -> dict[str, Any]:
        return {field.name: options.pop(field.name) for field in fields(kind) if field.name in options}

    design = taken(Design)
    shaped = design_of(**design) if isinstance(design.get("split"), str | Path) else Design(**design)
    return Experiment(model, design=shaped, **taken(Experiment), changes=options)
