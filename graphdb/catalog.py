"""The record that the graph keeps of each load."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from graphdb.connection import Graph
from graphdb.errors import GraphError


@dataclass(frozen=True)
class Load:
    name: str
    kind: str
    digest: str | None = None
    """Identifies what was loaded. It is set last, so a load that was cut short has none."""
    counts: dict[str, int] = field(default_factory=dict)
    annex: str | None = None
    """Identifies what a cohort's files say of its drugs and deaths. No weights rest on it, so `digest` omits it."""
    imported: str | None = None
    """The digest of what the offline importer wrote, until the load is finished."""
    base: str | None = None
    """Of a selection, the cohort that it is chosen from."""

    @property
    def status(self) -> str:
        return "complete" if self.digest else "unfinished"

    @classmethod
    def from_properties(cls, properties: dict[str, Any]) -> Self:
        counts = {key: value for key, value in sorted(properties.items()) if isinstance(value, int)}
        texts = {key: properties.get(key) for key in ("digest", "annex", "imported", "base")}
        return cls(properties["name"], properties["kind"], counts=counts, **texts)

    @property
    def properties(self) -> dict[str, Any]:
        properties = asdict(self)
        return dict(properties.pop("counts")) | properties

    def record(self, graph: Graph) -> None:
        graph.write("load/record", load=self.properties)


class Catalog:
    def __init__(self, graph: Graph) -> None:
        self.loads = {row["load"]["name"]: Load.from_properties(row["load"]) for row in graph.read("extract/loads")}

    def complete(self, kind: str, names: Sequence[str] = ()) -> list[Load]:
        """The named loads of one kind, or all of that kind. An unfinished one is an error, never passed over."""
        loads = {name: load for name, load in self.loads.items() if load.kind == kind}
        for name in names or loads:
            if name not in loads:
                raise GraphError(f"No {kind} named {name!r} is loaded. Loaded: {', '.join(loads) or 'none'}.")
            if not loads[name].digest:
                raise GraphError(f"The load of {name!r} did not finish. Load it again, or remove it with `kg unload`.")
        return [load for name, load in loads.items() if not names or name in names]

    def cohort(self, name: str | None) -> Load:
        """The named cohort, or the only one. For a selection, the cohort that it is chosen from."""
        if selection := self.selection(name):
            name = selection.base
        cohorts = self.complete("cohort", [name] if name else [])
        if not cohorts:
            raise GraphError("No patients are loaded. Load some with `kg load mimic` or `kg load records`.")
        if len(cohorts) > 1:
            raise GraphError(f"Several cohorts are loaded. Choose with --cohort: {', '.join(c.name for c in cohorts)}.")
        return cohorts[0]

    def selection(self, name: str | None) -> Load | None:
        is_one = name in self.loads and self.loads[name].kind == "selection"
        return self.complete("selection", [str(name)])[0] if is_one else None

    def require_unchanged(self, fingerprint: Mapping[str, str], since: str, remedy: str) -> None:
        """`fingerprint` holds the digests of some loads as they were."""
        for name, digest in fingerprint.items():
            if name not in self.loads or self.loads[name].digest != digest:
                raise GraphError(f"{name!r} has been changed or unloaded since {since}. {remedy}")
