"""A database that was exported as a folder with a file for each table."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from graphdb.errors import GraphError
from graphdb.sources.cohort import clean_ids
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout

_ENDINGS = (".csv.gz", ".csv", ".tsv.gz", ".tsv", ".parquet")


@dataclass(frozen=True)
class TableFolder(Source):
    kind = "cohort"
    places: ClassVar[tuple[str, ...]]
    """Where in the folder a table may be, the likeliest first."""
    wanted: ClassVar[str]
    """What the user should have named."""
    date_format: str | None = None

    def _read(self, stage: Stage, table: str, layout: Layout, *, required: bool = False, staged_as: str = "") -> bool:
        """Stage one table, if the folder has it."""
        if not (found := self._find(table)):
            if required:
                raise GraphError(f"{self.path} has no {table}.csv or {table}.csv.gz. Give {self.wanted}.")
            stage.notes.append(f"There is no {table} table, so nothing was read from it.")
            return False
        (path, *others), staged_as = found, staged_as or table
        stage.notes += [f"{other} was passed over for {path}." for other in others]
        stage.read(staged_as, path, layout)
        if required and not stage.value(f"SELECT count(*) FROM {staged_as}"):
            raise GraphError(f"{path} has no rows of data, so nothing was loaded.")
        clean_ids(stage, staged_as, *(name for name in layout.required if name.endswith("_id")))
        return True

    def _read_or_empty(self, stage: Stage, table: str, layout: Layout, *, staged_as: str = "") -> bool:
        if not (is_there := self._read(stage, table, layout, staged_as=staged_as)):
            stage.create(staged_as or table, layout)
        return is_there

    def _find(self, table: str) -> list[Path]:
        files = [file for pattern in self.places for file in sorted(self.path.glob(pattern)) if file.is_file()]
        return [file for ending in _ENDINGS for file in files if file.name.lower() == table + ending]
