"""What the next-visit models that read the knowledge graph have in common."""

from ml.models.graph.incoming import Incoming, distinct
from ml.models.graph.model import GraphModel, Neighbourhood
from ml.models.graph.settings import PUBLISHED, SCOPES, GraphSettings, LayeredSettings
from ml.models.graph.table import Table

__all__ = [
    "PUBLISHED", "SCOPES", "GraphModel", "GraphSettings", "Incoming", "LayeredSettings", "Neighbourhood", "Table",
    "distinct",
]  # fmt: skip
