import numpy as np
import pytest
import torch

from ml.models.eras import Eras


def test_times_between_after_and_on_another_clock():
    eras = Eras(np.repeat([2017.0, 2019.0], 8), 1).eval()
    eras.vectors.data = torch.where(eras.knots == 2017, 2.0, 4.0)[:, None]
    found = eras(np.array([2017, 2018.5, 2019, 2021, 2022, 3]))
    assert found.flatten().tolist() == pytest.approx([2, 3.5, 4, 4, 0, 0])
