"""What MultiVAE, CDAE and DiffRec share: they rebuild a patient's row of codes, and read no graph."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from ml.arrays import Indices
from ml.models.model import Model, Settings, Shares, averaged, shuffled_batches
from ml.models.sparse import dense
from ml.ranges import Count
from ml.tasks import TopN


@dataclass(frozen=True, kw_only=True)
class AutoencoderSettings(Settings):
    batch: Count = 500
    size: Count = 200


class Autoencoder(Model):
    tasks = ("topn",)
    task: TopN

    def losses(self) -> Iterator[Shares]:
        patients = np.flatnonzero(np.diff(self.task.known.indptr))
        return (averaged(patients[batch], self.loss) for batch in shuffled_batches(len(patients), self.settings.batch))

    @abstractmethod
    def loss(self, patients: Indices) -> Tensor: ...

    def dense(self, patients: Indices) -> Tensor:
        return dense(self.task.known[patients], next(self.parameters()))

    def thinned(self, rows: sparse.csr_array, share: float) -> sparse.csr_array:
        """Dropout, on the entries that are there."""
        kept = functional.dropout(torch.from_numpy(rows.data), share, self.training)
        return sparse.csr_array((kept.numpy(), rows.indices, rows.indptr), rows.shape)
