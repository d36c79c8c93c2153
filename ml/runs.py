"""Run folders. Reading one needs no torch, so listing and evaluating runs stay quick."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ml.errors import RunError

FORMAT_VERSION = 2
_NAME = re.compile(r"\w[\w.@+ -]{0,99}(?<![ .])")


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def config(self) -> dict[str, Any]:
        config = self.read("config")
        if config["format"] > FORMAT_VERSION:
            raise RunError(
                f"Run {self.name} has format {config['format']}, newer than our {FORMAT_VERSION}. Upgrade medkg."
            )
        return config

    def report(self) -> dict[str, Any]:
        """What was trained, and how well it did."""
        config = self.config
        return {"run": self.name, **{key: config[key] for key in ("model", "task", "cohort")}, **self.read("metrics")}

    def read(self, part: str) -> dict[str, Any]:
        try:
            content: dict[str, Any] = json.loads((self.folder / f"{part}.json").read_text(encoding="utf-8"))
        except (OSError, ValueError) as error:
            raise self.damaged(f"{part}.json") from error
        return content

    def write(self, part: str, content: dict[str, Any]) -> None:
        (self.folder / f"{part}.json").write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")

    def damaged(self, file: str) -> RunError:
        return RunError(f"Cannot read {self.folder / file}. Restore it, or delete that folder and train again.")


@dataclass(frozen=True)
class Runs:
    """The runs of one home."""

    folder: Path

    def __iter__(self) -> Iterator[Run]:
        return (Run(path) for path in sorted(self.folder.iterdir()) if path.is_dir() and _NAME.fullmatch(path.name))

    def listing(self, in_graph: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """A row for each run here or in the graph. A name can be used again, so the start tells two runs apart."""
        rows = {
            (run["name"], run["started"]): {**run, "written_back": run["status"], "note": "it has no folder here"}
            for run in in_graph
        }
        for run in self:
            try:
                key = run.name, run.config["started"]
                rows[key] = rows.get(key, {}) | run.config | {"name": run.name, "note": None}
            except RunError as error:
                rows[run.name, ""] = {"name": run.name, "note": str(error)}
        columns = "name", "model", "task", "cohort", "started", "written_back", "note"
        return [{column: rows[key].get(column) for column in columns} for key in sorted(rows)]

    def open(self, name: str) -> Run:
        runs = {run.name: run for run in self}
        if name not in runs:
            raise RunError(f"There is no run {name!r}. Runs: {', '.join(runs) or 'none yet; see `kg train`'}.")
        return runs[name]

    def require_free(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise RunError(f"{name!r} cannot name a run. Use up to 100 letters, digits, dots and dashes.")
        if (self.folder / name).exists():
            raise RunError(f"There is already a run {name}. Choose another --run, or delete {self.folder / name}.")

    def create(self, name: str, fill: Callable[[Run], None]) -> Run:
        """A run appears whole or not at all. If its name is taken by then, it gets a number."""
        from filelock import FileLock  # here, since `kg --help` imports this module

        stem = name if _NAME.fullmatch(name) else re.sub(r"\W+", "-", name)[:90].strip("-")
        with TemporaryDirectory(prefix=".", dir=self.folder) as scratch:
            draft = Path(scratch) / "run"
            draft.mkdir(mode=0o700)
            fill(Run(draft))
            with FileLock(self.folder / ".lock"):
                names = chain([stem], (f"{stem[:90]}-{number}" for number in count(2)))
                return Run(
                    draft.rename(next(self.folder / name for name in names if not (self.folder / name).exists()))
                )
