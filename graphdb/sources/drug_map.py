"""Drugs' ATC codes: a plain table, the WHO's index, or the steps from an NDC or GSN that other pipelines keep."""

import ast

from graphdb.errors import GraphError
from graphdb.sources.map_rows import add_usual_form, clean_column, opening, reshape, stage_rows, whole_text
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout, fitting_layout

_PLAIN = Layout(("system", "code", "atc"))
_WHO_INDEX = Layout(("atc_code", "atc_name"))
_GSN = Layout(("gsn", "atc"), ("ndc",))
_PAIRS = (
    _GSN,
    *map(Layout, [("rxnorm", "atc"), ("rxcui", "atc"), ("rxcui", "atc4"), ("ndc", "atc"), ("ndc", "rxcui")]),
)
"""The first column is named for its system."""


class DrugMap(Source):
    kind = "map"

    def read(self, stage: Stage) -> None:
        if opening(self.path).startswith("{"):
            layout = Layout(("ndc", "rxcui"))
            stage_rows(stage, "given", self.path, layout.required, [(1, *pair) for pair in self._dictionary().items()])
        else:
            layout = fitting_layout(self.path, [_PLAIN, _WHO_INDEX, *_PAIRS])
            stage.read("given", self.path, layout)
        first, last = layout.required[0], layout.required[-1]
        if layout is _WHO_INDEX:
            target = "title"
            stage.reject_empty("given", last)
            reshape(stage, system="'atc'", code=first, title=last)
        else:
            target = "rxcui" if last == "rxcui" else "atc"
            key = {"system": "system", "code": "code"} if layout is _PLAIN else {"system": f"'{first}'", "code": first}
            reshape(stage, **key, **{target: last}, **{column: column for column in layout.optional})
            clean_column(stage, "given", target, "rxnorm" if target == "rxcui" else "atc")
        stage.db.execute(f"CREATE TABLE links AS SELECT DISTINCT system, code, {target} FROM given")
        if layout is _GSN:
            add_usual_form(stage, "given", "ndc", "ndc")
            stage.db.execute(
                "INSERT INTO links SELECT DISTINCT 'ndc', usual_ndc, atc FROM given WHERE usual_ndc NOTNULL"
            )

    def _dictionary(self) -> dict[object, object]:
        """SafeDrug keeps NDC to RxCUI as a Python literal. Reading it runs no code."""
        try:
            pairs = ast.literal_eval(whole_text(self.path).strip())
        except SyntaxError, ValueError, TypeError, RecursionError:
            pairs = None
        if not isinstance(pairs, dict):
            raise GraphError(f"{self.path} is cut short, or is not a dictionary from NDC to RxCUI. Fetch it again.")
        return pairs
