"""Runs that earlier releases stored, on a generated cohort, still give the scores that they gave then."""

from pathlib import Path

import numpy as np
import pytest
from safetensors.torch import load_file
from torch.testing import assert_close

from ml import checkpoint
from ml.findings import Bounds, findings
from ml.runs import Runs
from tests.ml.worlds import random_world

RUNS = [run for release in sorted((Path(__file__).parent / "released").iterdir()) for run in Runs(release)]


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.folder.parent.name}-{run.name}")
def test_a_stored_run_scores_as_it_did(run):
    model = checkpoint.restore(run, random_world(patients=40).people)
    assert_close(next(model.scores([np.arange(5)])), load_file(run.folder.parent / "scores.safetensors")[run.name])
    assert len(findings(model, Bounds())[0][0].table) > 0
