"""Spread work over processes. Workers import this module before any other of ours, so it needs no torch."""

import signal
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError

from ml.errors import RunError

_MOST_BY_DEFAULT = 4
"""Each holds a copy of the cohort and a model in training."""


def usual_jobs() -> int:
    return min(int(joblib.cpu_count(only_physical_cores=True)), _MOST_BY_DEFAULT)


def in_parallel[T](function: Callable[..., T], calls: Iterable[tuple[Any, ...]], jobs: int) -> Iterator[T]:
    """The results as they come. The workers share out the cores, and end when the caller is interrupted."""
    parallel = joblib.Parallel(
        jobs,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,  # or joblib would pass patients' records through temporary files
        initializer=_settle_in,
        initargs=(warnings.filters,),
    )
    try:
        yield from parallel(joblib.delayed(function)(*arguments) for arguments in calls)
    except TerminatedWorkerError:
        raise RunError(
            "A training process was killed, most likely for lack of memory. Go on from here with fewer --jobs."
        ) from None


def _settle_in(filters: list[Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    warnings.filters = filters
