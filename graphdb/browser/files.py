"""Put the style and the guide where the local server hands them out, or the style and the queries into a folder."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from filelock import FileLock

import cypher
from graphdb.browser.guide import example_command, guide_page
from graphdb.errors import GraphError

_STYLE = Path(__file__).with_name("medkg.grass")
_GUIDE = "medkg.html"


def install(jars: Path) -> Path:
    """A folder for the head of the class path. The server reads all of Browser from one place, so this has a copy."""
    ours = {_STYLE.name: _STYLE.read_text(encoding="utf-8"), _GUIDE: guide_page()}
    folder = jars / f"browser-{hashlib.sha256(repr(ours).encode()).hexdigest()[:12]}"
    with FileLock(jars / "browser.lock"):
        if not folder.exists():
            [jar] = (jars / "lib").glob("neo4j-browser-*.jar")
            with TemporaryDirectory(dir=jars) as scratch, ZipFile(jar) as archive:
                draft = Path(scratch) / folder.name
                archive.extractall(draft)
                for name, text in ours.items():
                    (draft / "browser" / name).write_text(text, encoding="utf-8")
                draft.rename(folder)
    return folder


def first_commands(browser_url: str) -> str:
    """What Browser runs once the user has signed in."""
    return "; ".join([
        "config autoComplete: false",  # or it draws every visit's ATTENDS edges between any two nodes on show
        f"style {browser_url}{_STYLE.name}",
        f"guide {browser_url}{_GUIDE}",
        example_command("diagnosis"),
    ])  # fmt: skip


def export(folder: Path) -> list[Path]:
    """For the Browser of the user's own server. A file that the user has changed is never overwritten."""
    texts = {folder / f"{name}.cypher": saved.text for name, saved in cypher.folder("explore").items()}
    texts[folder / _STYLE.name] = _STYLE.read_text(encoding="utf-8")
    for file, text in texts.items():
        if file.exists() and file.read_bytes() != text.encode():
            raise GraphError(f"{file} exists and differs from ours. Move it, or name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in texts.items():
        file.write_bytes(text.encode())
    return list(texts)
