"""What is predicted, and how a cohort is split to measure it."""

from ml.tasks.diagnosis import Diagnosis
from ml.tasks.medication import Medication
from ml.tasks.task import Fold, Task
from ml.tasks.topn import TopN
from ml.tasks.visits import VisitTask

TASKS: dict[str, type[Task]] = {task.name: task for task in (Diagnosis, Medication, TopN)}

__all__ = ["TASKS", "Diagnosis", "Fold", "Medication", "Task", "TopN", "VisitTask"]
