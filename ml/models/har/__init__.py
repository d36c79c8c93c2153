"""HAR: Wang et al., "Stage-Aware Hierarchical Attentive Relational Network for Diagnosis Prediction"."""

from ml.models.har.faithfulness import faithfulness
from ml.models.har.model import Har
from ml.models.har.settings import HarSettings

__all__ = ["Har", "HarSettings", "faithfulness"]
