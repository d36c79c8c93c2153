"""Files and folders that appear whole or not at all, and that only their owner can read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def draft_of(path: Path, scratch_in: Path | None = None) -> Iterator[Path]:
    """Where to make the file or folder. It takes its place once it is safely on disk."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent}.")
    with TemporaryDirectory(prefix=".", dir=scratch_in or path.parent) as scratch:
        yield (draft := Path(scratch) / path.name)
        for part in (draft, *draft.rglob("*")):
            part.chmod(0o700 if part.is_dir() else 0o600)
            if part.is_file():
                with part.open("ab") as file:
                    os.fsync(file.fileno())
        draft.replace(path)
