import pytest
import torch
from torch.testing import assert_close

from ml.errors import RunError
from ml.models.model import Shares
from ml.stepping import Stepper
from tests.ml.worlds import build, random_world


def weights_after_an_epoch(room):
    """On a device that has room for so many patients at once."""
    model = build("har", random_world(patients=60), "paper", dropout=0.0).double()
    stepper = Stepper(model)
    for loss in model.losses():

        def of(part, loss=loss):
            if len(part) > room:
                raise torch.OutOfMemoryError
            return loss.of(part)

        stepper.step(Shares(loss.size, of))
    return model.state_dict(), stepper.parts


def test_a_batch_that_does_not_fit_is_split_and_takes_the_same_step():
    (whole, one), (split, parts) = weights_after_an_epoch(16), weights_after_an_epoch(5)
    assert (one, parts) == (1, 4)
    assert_close(split, whole)


def test_no_room_at_all_is_an_error_with_a_remedy():
    with pytest.raises(RunError, match="--device cpu"):
        weights_after_an_epoch(0)
