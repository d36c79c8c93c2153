"""Pairs of codes and concepts: a plain table, UMLS's MRCONSO.RRF, or GraphCare's tables."""

import re

from graphdb.errors import GraphError
from graphdb.sources.map_rows import ICD9_SYSTEM, IS_RANGE, opening, reshape
from graphdb.sources.mrconso import read_mrconso
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout, fitting_layout

_PLAIN = Layout(("system", "code", "cui"))
_ICD9 = Layout(("icd9cm", "umls"))
_ATC = Layout(("atc", "umls"))
_ICD9_TITLES = Layout(("code", "parent_code", "name"))


class ConceptMap(Source):
    kind = "map"

    def read(self, stage: Stage) -> None:
        if re.match(r"C\d{7}\|[A-Z]{3}\|", opening(self.path)):
            read_mrconso(stage, self.path)
            return
        layout = fitting_layout(self.path, [_PLAIN, _ICD9, _ATC, _ICD9_TITLES])
        stage.read("given", self.path, layout)
        stage.reject_empty("given", last := layout.required[-1])
        target, value = ("title", last) if layout is _ICD9_TITLES else ("cui", f"concept_id({last})")
        if layout is _ICD9:
            stage.db.execute("ALTER TABLE given RENAME icd9cm TO code")
        if layout is _PLAIN:
            reshape(stage, system="system", code="code", cui=value)
        elif layout is _ATC:
            reshape(stage, system="'atc'", code="atc", cui=value)
        else:
            _check_icd9(stage)
            reshape(stage, system=ICD9_SYSTEM, code="code", **{target: value})
        stage.db.execute(f"CREATE TABLE links AS SELECT DISTINCT system, code, {target} FROM given")


def _check_icd9(stage: Stage) -> None:
    """Only a dotted code's width tells a diagnosis from a procedure, so a file that has lost it is refused."""
    if line := stage.value(r"SELECT min(line) FROM given WHERE regexp_full_match(code, '\d(\.\d+)?|\d{4,}|\d+,\d+')"):
        raise GraphError(
            f"{stage.path('given')}, line {line}: the ICD-9 codes have lost their zeros or dots, so diagnoses cannot "
            "be told from procedures. Load the file as it was published, or give it the columns system, code and cui."
        )
    if ranges := stage.value(f"DELETE FROM given WHERE {IS_RANGE}"):
        stage.notes.append(f"{ranges:,} rows are about ranges of codes, and map none.")
