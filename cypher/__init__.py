"""Every Cypher statement of medkg, one a file, and their loader.

A file opens with comments: its purpose, then for a saved query one line a parameter,
`// $name: meaning` or `// $name = default: meaning`.

A lookup inside a loop says `USING INDEX SEEK`. Right after a bulk write the planner still takes the index for empty,
and would otherwise scan it once a row.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent
_PARAMETER = re.compile(r"^// \$(\w+)(?: = ([^:]+))?:", re.MULTILINE)


@dataclass(frozen=True)
class Query:
    name: str
    text: str

    @property
    def purpose(self) -> str:
        return self.text.partition("\n")[0].removeprefix("// ")

    @property
    def parameters(self) -> dict[str, str | None]:
        """The declared parameters with their defaults; None marks a required one."""
        return {name: default or None for name, default in _PARAMETER.findall(self.text)}


@cache
def query(path: str) -> Query:
    """The statement at a path such as `extract/neighbourhoods`."""
    file = _ROOT / f"{path}.cypher"
    return Query(file.stem, file.read_text(encoding="utf-8"))


def folder(purpose: str) -> dict[str, Query]:
    """All statements of one folder, by name."""
    return {file.stem: query(f"{purpose}/{file.stem}") for file in sorted((_ROOT / purpose).glob("*.cypher"))}
