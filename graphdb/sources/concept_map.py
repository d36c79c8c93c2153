"""A plain table that pairs codes with concepts."""

from graphdb.sources.codes import clean_codes
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout


class ConceptMap(Source):
    kind = "map"

    def read(self, stage: Stage) -> None:
        stage.read("given", self.path, Layout(("system", "code", "cui")))
        stage.reject_empty("given", "cui")
        clean_codes(stage, "given")
        stage.db.execute("CREATE TABLE links AS SELECT DISTINCT system, code, concept_id(cui) AS cui FROM given")
