"""The baseline that repeats a patient's own past."""

from collections.abc import Iterator

from torch import Tensor

from ml.arrays import Indices, row_means
from ml.models.frequency import Frequency
from ml.models.sparse import on_device
from ml.tasks import VisitTask


class History(Frequency):
    """Ranks the latest visit's codes first, then the earlier ones. Ties go to the code that this patient has had more
    often, then to the commoner. Its chosen set is the last visit's drugs."""

    tasks = ("diagnosis", "medication")
    task: VisitTask
    threshold = 0.5

    def scores(self, batches: list[Indices]) -> Iterator[Tensor]:
        cohort, known = self.task.cohort, self.task.latest[:, self.task.vocabulary]
        for patients in batches:
            latest = known[cohort.visits_of(patients)]
            own = 0.5 * latest + 0.49 * row_means(cohort.up_to(patients)) @ latest
            yield on_device(own.toarray(), self.shares) + 0.001 * self.shares
