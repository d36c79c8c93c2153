"""Readers that turn users' files into clean tables, without touching the graph."""

from graphdb.sources.concept_map import ConceptMap
from graphdb.sources.drug_map import DrugMap
from graphdb.sources.interactions import Interactions
from graphdb.sources.meds import Meds
from graphdb.sources.mimic import Mimic
from graphdb.sources.omop import Omop
from graphdb.sources.records import Records
from graphdb.sources.semmed import SemMed
from graphdb.sources.source import Source
from graphdb.sources.triples import Triples

__all__ = ["ConceptMap", "DrugMap", "Interactions", "Meds", "Mimic", "Omop", "Records", "SemMed", "Source", "Triples"]
