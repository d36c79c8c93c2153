"""Where medkg keeps its state."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


@dataclass(frozen=True)
class Home:
    """A folder with one local server and its runs. The demo's is apart from the user's and is always local."""

    root: Path
    is_demo: bool = False

    @classmethod
    def locate(cls, *, demo: bool = False) -> Self:
        root = Path(os.environ.get("KG_HOME") or platformdirs.user_data_path("medkg")).expanduser().resolve()
        return cls(root / "demo" if demo else root, demo)

    @property
    def own_server_uri(self) -> str | None:
        """The server that the user pointed us at, if any."""
        return None if self.is_demo else os.environ.get("NEO4J_URI") or None

    def folder(self, name: str) -> Path:
        """A subfolder that only the user can enter, since any of them may hold patient data."""
        path = self.root / name
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return path


def download_cache() -> Path:
    """Shared by all homes."""
    return Path(os.environ.get("KG_CACHE") or platformdirs.user_cache_path("medkg")).expanduser().resolve()
