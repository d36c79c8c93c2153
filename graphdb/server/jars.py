"""Download and verify the jars that `jars.txt` pins."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import requests
from filelock import FileLock
from jgo.constants import MAVEN_CENTRAL_URL
from requests.adapters import HTTPAdapter, Retry

from graphdb.errors import GraphError
from graphdb.home import download_cache
from graphdb.progress import Progress, silent

_PARALLEL_DOWNLOADS = 8
_RETRY = Retry(total=3, backoff_factor=0.3, status_forcelist=(429, 500, 502, 503, 504))


@dataclass(frozen=True)
class Jar:
    folder: str
    coordinates: str
    sha256: str

    @property
    def repository_path(self) -> str:
        group, artifact, version, *classifier = self.coordinates.split(":")
        return f"{group.replace('.', '/')}/{artifact}/{version}/{'-'.join([artifact, version, *classifier])}.jar"

    def path(self, root: Path) -> Path:
        return root / self.folder / Path(self.repository_path).name

    def is_intact(self, root: Path) -> bool:
        path = self.path(root)
        return path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


def pinned_jars() -> list[Jar]:
    lines = Path(__file__).with_name("jars.txt").read_text(encoding="utf-8").splitlines()
    return [Jar(*line.split()) for line in lines if not line.startswith("#")]


def install(jars: list[Jar], progress: Progress = silent) -> Path:
    """The folder that holds exactly these jars, after fetching any that is missing or damaged."""
    edition = hashlib.sha256("".join(jar.sha256 for jar in jars).encode()).hexdigest()[:12]
    root = download_cache() / f"neo4j-{edition}"
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / "download.lock"), requests.Session() as session:
        missing = [jar for jar in jars if not jar.is_intact(root)]
        repository = (os.environ.get("KG_MAVEN_MIRROR") or MAVEN_CENTRAL_URL).rstrip("/")
        session.mount(repository, HTTPAdapter(max_retries=_RETRY))
        with ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as pool:
            for done, _ in enumerate(pool.map(partial(_download, session, repository, root), missing), start=1):
                progress("Downloading Neo4j", done, len(missing))
    return root


def _download(session: requests.Session, repository: str, root: Path, jar: Jar) -> None:
    try:
        response = session.get(f"{repository}/{jar.repository_path}", timeout=(10, 120))
        response.raise_for_status()
    except requests.RequestException as error:
        cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        raise GraphError(
            f"Could not download Neo4j ({jar.coordinates}: {cause}). Check the network and try again, "
            "set KG_MAVEN_MIRROR to a Maven mirror, or set NEO4J_URI to use a server of your own."
        ) from error
    if hashlib.sha256(response.content).hexdigest() != jar.sha256:
        raise GraphError(
            f"The download of {jar.coordinates} does not match its SHA-256 and was discarded. "
            "A proxy may be altering it: try again, or set KG_MAVEN_MIRROR to another Maven mirror."
        )
    jar.path(root).parent.mkdir(exist_ok=True)
    jar.path(root).write_bytes(response.content)
