"""The `kg` command: parse, call, print. A command imports what is heavy only once it runs."""

import os

# Read when torch is imported. Threads that spin while they wait make training ten times slower on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
