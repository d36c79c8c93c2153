"""Time loading, replacing and unloading a generated cohort the size of MIMIC-IV, on a fresh local server.

    uv run python -m benchmarks.mimic [--scale 0.05] [--files DIR] [--load-only]

The files take 0.6 GB at full size. With --files they are kept there, and used again by the next run.
"""

import argparse
import shutil
from pathlib import Path

from benchmarks.commands import kg
from benchmarks.mimic_files import Generator
from benchmarks.servers import scratch_home
from graphdb.server.local import LocalServer


def generated(parent: Path, scale: float) -> Path:
    folder = parent / f"mimic-{scale:g}"
    if not folder.exists():
        unfinished = parent / f"{folder.name}.unfinished"
        Generator(unfinished, scale).write()
        unfinished.rename(folder)
    return folder


def corrected(folder: Path, copy: Path) -> Path:
    """The same cohort without its procedures."""
    return Path(shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("procedures_icd.*")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--files", type=Path)
    parser.add_argument("--load-only", action="store_true")
    options = parser.parse_args()
    with scratch_home() as home:
        folder = generated(options.files or home.folder("generated"), options.scale)
        LocalServer(home).start()
        print("| Step | Seconds | |\n|---|--:|---|")
        load = kg("**`kg load mimic`**", "load", "mimic", folder, "--cohort", "big", steps=True)
        kg("`kg status`", "status")
        if not options.load_only:
            kg("The same files again", "load", "mimic", folder, "--cohort", "big")
            kg("Corrected files", "load", "mimic", corrected(folder, home.root / "corrected"), "--cohort", "big")
            kg("`kg unload`", "unload", "big")
    print(f"\nRows read: {sum(file['read'] for file in load.answer['files']):,}. Loaded: {load.answer['counts']}.")


if __name__ == "__main__":
    main()
