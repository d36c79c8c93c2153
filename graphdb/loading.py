"""Load and unload named sources, so that the graph depends only on what is loaded, not on how it got there."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from graphdb import writeback
from graphdb.bulk import BulkWriter
from graphdb.catalog import Catalog, Load
from graphdb.connection import Graph
from graphdb.errors import GraphError
from graphdb.mapping import derive
from graphdb.progress import Progress, silent
from graphdb.schema import OWN_TYPES
from graphdb.sources import Source
from graphdb.sources.stage import FileSummary, Stage, open_stage
from graphdb.writers import TABLES, WRITERS, importer
from graphdb.writers.cohort import ANNEX_TABLES, write_annex
from graphdb.writers.knowledge import delete_knowledge


@dataclass(frozen=True)
class LoadSummary:
    name: str
    kind: str
    outcome: str
    """loaded, replaced, updated (a cohort's annex alone) or unchanged"""
    counts: dict[str, int]
    files: list[FileSummary]
    notes: list[str]
    rejected_rows: Path | None


def load(
    graph: Graph,
    source: Source,
    name: str | None = None,
    *,
    rejects_folder: Path | None = None,
    progress: Progress = silent,
) -> LoadSummary:
    """Read and check the whole source, and only then let it replace what the graph holds under that name."""
    name = name or source.default_name
    predecessor(graph, name, source.kind)  # a name that is taken should not cost a long read
    with open_stage(progress) as stage:
        source.read(stage)
        files = stage.summaries()
        counts = {table: stage.value(f"SELECT count(*) FROM {table}") for table in TABLES[source.kind]}
        if not all(counts.values()):
            raise GraphError(f"{source.path} has no rows of data, so nothing was loaded.")
        progress("Comparing with what is loaded", 0, None)
        annex = _digest(stage, ANNEX_TABLES) if source.kind == "cohort" else None
        new = Load(name, source.kind, _digest(stage, TABLES[source.kind]), counts, annex)
        importer.import_if_vacant(graph, stage, new, progress)
        with graph.sole_writer(progress):
            outcome = _install(graph, stage, new, progress)
        rejected_rows = None
        if rejects_folder:
            file = rejects_folder / f"{quote(name, safe='')[:200]}.csv"
            file.unlink(missing_ok=True)
            if any(summary.rejected for summary in files):
                stage.save_rejected(rejected_rows := file)
        return LoadSummary(name, source.kind, outcome, counts, files, stage.notes, rejected_rows)


def unload(graph: Graph, name: str, progress: Progress = silent) -> list[str]:
    """Remove one load. Returns notes on what went with it."""
    with graph.sole_writer(progress):
        loads = Catalog(graph).loads
        if name not in loads:
            raise GraphError(f"Nothing named {name!r} is loaded. Loaded: {', '.join(loads) or 'nothing'}.")
        notes = remove(graph, loads[name], progress)
        derive(graph, progress)
        graph.write("load/forget", load=name)
        return notes


def predecessor(graph: Graph, name: str, kind: str) -> Load | None:
    old = Catalog(graph).loads.get(name)
    if old and old.kind != kind:
        raise GraphError(f"{name!r} already names a {old.kind} load. Choose another with --cohort or --source.")
    return old


def _install(graph: Graph, stage: Stage, new: Load, progress: Progress) -> str:
    old = predecessor(graph, new.name, new.kind)
    if old == new:
        return "unchanged"
    if old and old.imported == new.digest:
        write, outcome = importer.finish, "loaded"
    elif old and replace(old, annex=new.annex) == new:
        Load(new.name, new.kind).record(graph)
        graph.write("load/delete_annex", load=new.name)
        graph.write("load/delete_deaths", load=new.name)
        write, outcome = write_annex, "updated"
    else:
        stage.notes += remove(graph, old, progress) if old else []
        Load(new.name, new.kind).record(graph)
        write, outcome = WRITERS[new.kind], "replaced" if old and old.digest else "loaded"
    write(BulkWriter(graph, progress), stage, new.name)
    if new.kind == "knowledge":
        graph.write("analyze/forget")
    derive(graph, progress)
    new.record(graph)
    return outcome


def remove(graph: Graph, old: Load, progress: Progress) -> list[str]:
    """For a caller that holds the writers' lock. It leaves the load's record, as unfinished."""
    progress(f"Removing {old.name}", 0, None)
    if old.kind == "cohort" and (edges := graph.read("load/foreign_edges", load=old.name, ours=OWN_TYPES)[0]["edges"]):
        raise GraphError(
            f"Removing {old.name!r} would delete relationships that medkg did not create ({edges:,}, on its "
            "patients and visits). Delete them first, or load under another name."
        )
    notes = []
    for selection in (load for load in Catalog(graph).loads.values() if load.base == old.name):
        notes += [f"The cohort {selection.name} was chosen from {old.name}, and went with it. Choose it again."]
        notes += remove(graph, selection, progress)
        graph.write("load/forget", load=selection.name)
    Load(old.name, old.kind, base=old.base).record(graph)
    runs = writeback.remove_dependents(graph, old.name)
    if old.kind == "knowledge":
        graph.write("analyze/forget")
        delete_knowledge(graph, old.name, progress)
    else:
        graph.write(f"load/delete_{old.kind}", load=old.name)
    if old.kind == "cohort":
        graph.write("load/delete_annex", load=old.name)
    graph.write("load/release", load=old.name)
    notes += [f"The results of run {run} rested on {old.name} and left the graph. Its folder stays." for run in runs]
    return notes


def _digest(stage: Stage, tables: Iterable[str]) -> str | None:
    """A fingerprint of cleaned tables that ignores the order of rows; None if all are empty. Stored runs hold it."""
    sums = [
        stage.value(f"SELECT sum(md5_number_lower(json_array(*COLUMNS(*))::VARCHAR)) FROM {table}") for table in tables
    ]
    return hashlib.sha256(repr(sums).encode()).hexdigest()[:32] if any(sums) else None
