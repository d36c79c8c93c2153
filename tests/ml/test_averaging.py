import torch

from ml.averaging import Average


def test_the_average_stands_in_for_the_weights_and_gives_them_back():
    weights = torch.nn.Parameter(torch.zeros(2))
    average = Average([weights])
    for step, value in enumerate([7.0, 14.0]):
        weights.data.fill_(value)
        average.update(step)
    with average.in_place():
        assert weights.tolist() == [13, 13]  # the start counts for nothing, and the second step for 6/7
    assert weights.tolist() == [14, 14]
