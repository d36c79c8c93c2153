"""A generated cohort and knowledge graph, for trying medkg without any licensed data."""

from graphdb.demo.generator import generate

__all__ = ["generate"]
