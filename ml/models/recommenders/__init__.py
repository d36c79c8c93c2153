"""Models for the top-N task."""

from ml.models.diffkg import DiffKg
from ml.models.model import Model
from ml.models.recommenders.cdae import Cdae
from ml.models.recommenders.diffrec import DiffRec
from ml.models.recommenders.ease import Ease
from ml.models.recommenders.kgat import Kgat
from ml.models.recommenders.kgcn import Kgcn
from ml.models.recommenders.kgin import Kgin
from ml.models.recommenders.multivae import MultiVae

RECOMMENDERS: dict[str, type[Model]] = {
    "diffkg": DiffKg,
    "kgcn": Kgcn,
    "kgat": Kgat,
    "kgin": Kgin,
    "multivae": MultiVae,
    "cdae": Cdae,
    "diffrec": DiffRec,
    "ease": Ease,
}
