"""Derive what joins the loads: names, links from codes to concepts, drug classes and interactions."""

from graphdb.mapping.derivation import derive

__all__ = ["derive"]
