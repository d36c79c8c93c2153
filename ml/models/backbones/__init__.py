"""Temporal models, which turn a patient's visit vectors into states, one visit at a time."""

from ml.models.backbones.backbone import Backbone, Memory
from ml.models.backbones.dipole import Dipole
from ml.models.backbones.hitanet import HiTaNet
from ml.models.backbones.lstm import Lstm
from ml.models.backbones.raim import Raim
from ml.models.backbones.retain import Retain
from ml.models.backbones.stagenet import StageNet

__all__ = ["BACKBONES", "Backbone", "Memory"]

BACKBONES: dict[str, type[Backbone]] = {
    "lstm": Lstm,
    "dipole": Dipole,
    "retain": Retain,
    "raim": Raim,
    "stagenet": StageNet,
    "hitanet": HiTaNet,
}
