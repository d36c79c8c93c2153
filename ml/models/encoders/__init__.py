"""Next-visit models that read the knowledge graph."""

from ml.models.encoders.dgrnn import DgRnn
from ml.models.encoders.gcn import Gcn
from ml.models.encoders.medpath import MedPath
from ml.models.encoders.rgcn import Rgcn
from ml.models.har import Har
from ml.models.model import Model

ENCODERS: dict[str, type[Model]] = {"har": Har, "gcn": Gcn, "rgcn": Rgcn, "dgrnn": DgRnn, "medpath": MedPath}
