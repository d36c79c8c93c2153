"""Time a `kg` command as a user runs it, with the memory of all the processes that work for it."""

import json
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from threading import Thread
from typing import Any

import psutil

from graphdb.home import Home
from graphdb.server.local import LocalServer


@dataclass
class Timing:
    seconds: float = 0
    peak_bytes: int = 0
    """Of kg, its children and the local server together."""
    reached: dict[str, float] = field(default_factory=dict)
    """When the command first reported each step."""
    answer: Any = None


def row(what: str, seconds: float, remark: str = "") -> None:
    print(f"| {what} | {seconds:.2f} | {remark} |", flush=True)


def kg(what: str, *arguments: str | Path | int, steps: bool = False) -> Timing:
    """Run the command with --json, and print its row. With `steps`, also one for each step as it begins."""
    timing, start = Timing(), time.perf_counter()
    with TemporaryFile() as out:
        command = ["kg", *map(str, arguments), "--json"]
        with psutil.Popen(command, stdout=out, stderr=subprocess.PIPE, text=True) as process:
            Thread(target=_watch_memory, args=(process, timing), daemon=True).start()
            for line in process.stderr:
                step = line.strip() if line.startswith("Error") else line.strip().partition(":")[0]
                if step not in timing.reached:
                    timing.reached[step] = time.perf_counter() - start
                    if steps:
                        row(f"- {step}, at", timing.reached[step], f"peak so far {timing.peak_bytes / 1e9:.1f} GB")
        timing.seconds = time.perf_counter() - start
        out.seek(0)
        timing.answer = list(timing.reached)[-1] if process.returncode else json.load(out)
    row(what, timing.seconds, timing.answer if process.returncode else f"peak {timing.peak_bytes / 1e9:.1f} GB")
    return timing


def _watch_memory(command: psutil.Popen, timing: Timing) -> None:
    server = LocalServer(Home.locate())
    while not timing.seconds:
        with suppress(psutil.Error):
            processes = {command, *command.children()}
            if endpoint := server.running():
                processes.add(psutil.Process(endpoint.pid))
            timing.peak_bytes = max(timing.peak_bytes, sum(process.memory_info().rss for process in processes))
        time.sleep(0.25)
