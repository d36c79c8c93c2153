"""Run folders. Reading one needs no torch, so listing and evaluating runs stay quick."""

import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

from ml.errors import RunError
from ml.files import draft_of

FORMAT_VERSION = 2
_UNFINISHED, _CHECKPOINT = ".unfinished", "checkpoint.safetensors"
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
        with draft_of(self.folder / f"{part}.json") as draft:
            draft.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")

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
        for run in self._unfinished():
            rows[run.name, ""] = {"name": run.name, "note": "it is in training, or can go on with --resume"}
        columns = "name", "model", "task", "cohort", "started", "written_back", "note"
        return [{column: rows[key].get(column) for column in columns} for key in sorted(rows)]

    def open(self, name: str) -> Run:
        runs = {run.name: run for run in self}
        if name not in runs:
            raise RunError(f"There is no run {name!r}. Runs: {', '.join(runs) or 'none yet; see `kg train`'}.")
        return runs[name]

    @contextmanager
    def reserve(self, name: str, *, exact: bool = False, resume: bool = False) -> Iterator[Reservation]:
        """Hold a name while its run is trained. Unless it must be `exact`, a name that is taken gets a number.

        With `resume`, the name of an unfinished run is wanted, and otherwise it counts as taken.
        """
        from filelock import FileLock, Timeout  # here, since `kg --help` imports this module

        if exact and not _NAME.fullmatch(name):
            raise RunError(f"{name!r} cannot name a run. Use up to 100 letters, digits, dots and dashes.")
        stem = name if _NAME.fullmatch(name) else re.sub(r"\W+", "-", name)[:90].strip("-")
        numbered = chain([stem], (f"{stem[:90]}-{number}" for number in count(2)))
        stopped = [one for one in self._unfinished() if re.fullmatch(rf"{re.escape(stem[:90])}(-\d+)?", one.name)]
        for candidate in [name] if exact else chain([one.name for one in stopped if resume], numbered):
            reservation = Reservation(self.folder / _UNFINISHED / candidate)
            reservation.folder.parent.mkdir(mode=0o700, exist_ok=True)
            try:
                lock = FileLock(reservation.folder.with_name(f".{candidate}.lock")).acquire(timeout=0)
            except Timeout:
                objection = f"Another command is training {name}. Choose another --run."
            else:
                with lock:
                    if not (objection := reservation.objection(resume)):
                        with reservation.held():
                            yield reservation
                        return
        raise RunError(objection)

    def _unfinished(self) -> list[Reservation]:
        """Those with a checkpoint, the latest first."""
        files = sorted(self.folder.glob(f"{_UNFINISHED}/*/{_CHECKPOINT}"), key=lambda file: -file.stat().st_mtime)
        return [Reservation(file.parent) for file in files if not (self.folder / file.parent.name).exists()]


@dataclass(frozen=True)
class Reservation(Run):
    """Where a run is kept until it is whole: its options, and the checkpoint of its last epoch."""

    @property
    def checkpoint(self) -> Path:
        return self.folder / _CHECKPOINT

    @property
    def _destination(self) -> Path:
        return self.folder.parent.parent / self.name

    def objection(self, resume: bool) -> str:
        if self._destination.exists():
            return f"There is already a run {self.name}. Choose another --run, or delete {self._destination}."
        if self.checkpoint.exists() and not resume:
            return f"Run {self.name} is unfinished. Go on with --resume, choose another --run, or delete {self.folder}."
        return ""

    @contextmanager
    def held(self) -> Iterator[None]:
        self.folder.mkdir(exist_ok=True)
        for scratch in self.folder.glob(".*"):  # of a killed command
            shutil.rmtree(scratch)
        try:
            yield
        finally:
            if self._destination.exists() or not self.checkpoint.exists():
                shutil.rmtree(self.folder)

    def begin(self, config: dict[str, Any]) -> dict[str, Any]:
        """The configuration to go on with: this one, or the checkpoint's if that is for the same training."""
        if not self.checkpoint.exists():
            self.write("config", config)
            return config
        before, now = _flat(self.config), _flat(json.loads(json.dumps(config)))
        changed = [key for key in before | now if before.get(key) != now.get(key) and key not in ("started", "device")]
        if changed:
            raise RunError(
                f"The unfinished run {self.name} began with {changed[0]} = {before.get(changed[0])}, and now that is "
                f"{now.get(changed[0])}. Give the same options and data, or leave out --resume."
            )
        return config | {"started": before["started"]}

    def finish(self, fill: Callable[[Run], None]) -> Run:
        with draft_of(self._destination, scratch_in=self.folder) as draft:
            draft.mkdir()
            fill(Run(draft))
        return Run(self._destination)


def _flat(config: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= {f"{key}.{name}": item for name, item in value.items()} if isinstance(value, dict) else {key: value}
    return flat
