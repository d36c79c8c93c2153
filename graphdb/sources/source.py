"""What every reader has in common."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from graphdb.errors import GraphError
from graphdb.sources.stage import Stage


@dataclass(frozen=True)
class Source(ABC):
    """A file or folder to load. By its kind, `read` leaves these tables on the stage:

    cohort        patients(id, sex), visits(id, patient, number, time, age),
                  codes(kind, system, code, name), records(visit, kind, system, code), deaths(patient, time)
    knowledge     concepts(id, name, generic), edges(subject, predicate, object, evidence, pmids)
    map           links(system, code, then one or more of cui, atc, rxcui, title)
    interactions  interactions(drug_a, drug_b, severity)
    """

    kind: ClassVar[str]
    path: Path

    def __post_init__(self) -> None:
        if not self.path.exists():
            raise GraphError(f"{self.path} does not exist. Check the path.")

    @property
    def default_name(self) -> str:
        return re.sub(r"(?i)(\.(csv|tsv|txt|parquet|gz))+$", "", self.path.name) or self.path.name

    @abstractmethod
    def read(self, stage: Stage) -> None: ...
