"""`kg` in a process of its own, which can be killed. They are forked from one that has done the slow imports."""

import multiprocessing
import os
import resource
import time
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

from cli.main import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["ml.bridge", "torch._dynamo"])


class Command:
    def __init__(self, *arguments, largest_file=None, **environment):
        self._errors, sender = _CONTEXT.Pipe(duplex=False)
        work = [str(argument) for argument in arguments], os.environ | environment, largest_file, sender
        self._process = _CONTEXT.Process(target=_run, args=work, daemon=True)
        self._process.start()
        sender.close()

    def wait_until(self, condition):
        while self._process.is_alive() and not condition():
            time.sleep(0.005)

    def kill(self):
        """Whether it was still at work."""
        self._process.kill()
        self._process.join()
        return self._process.exitcode < 0

    def outcome(self):
        """Its exit status and stderr."""
        errors = self._errors.recv()
        self._process.join()
        return self._process.exitcode, errors


def _run(arguments, environment, largest_file, sender):
    os.environ.clear()
    os.environ.update(environment)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    errors = StringIO()
    try:
        with redirect_stderr(errors), redirect_stdout(StringIO()):
            main(arguments)
    finally:
        sender.send(errors.getvalue())
