"""Lists of drugs that interact: a plain table, or TWOSIDES with the ATC codes of its compounds."""

import re
from dataclasses import dataclass
from pathlib import Path

from graphdb.errors import GraphError
from graphdb.schema import SEVERITIES
from graphdb.sources.map_rows import add_usual_form, clean_column, stage_rows, whole_text
from graphdb.sources.source import Source
from graphdb.sources.stage import Stage
from graphdb.sources.tables import Layout, fitting_layout

_PLAIN = Layout(("drug_a", "drug_b"), ("severity", "level"))
_TWOSIDES = Layout(("stitch_1", "stitch_2", "polypharmacy_side_effect"))
_SEVERITY_OF = {severity: severity for severity in SEVERITIES} | {
    **dict.fromkeys(["contraindicated", "severe", "serious", "high"], "major"),
    **dict.fromkeys(["medium"], "moderate"),
    **dict.fromkeys(["mild", "low"], "minor"),
}


@dataclass(frozen=True)
class Interactions(Source):
    kind = "interactions"
    drug_atc: Path | None = None
    """For TWOSIDES. By default, drug-atc.csv beside it."""
    rarest: int | None = None
    """For TWOSIDES: count only so many of its rarest side effects."""

    def read(self, stage: Stage) -> None:
        layout = fitting_layout(self.path, [_PLAIN, _TWOSIDES])
        stage.read("given", self.path, layout)
        stage.reject_empty("given", *layout.required)
        pairs = self._plain(stage) if layout is _PLAIN else self._twosides(stage)
        stage.db.execute(
            f"""
            CREATE TABLE interactions AS
            SELECT least(a, b) AS drug_a, greatest(a, b) AS drug_b,
                arg_max(severity, list_position(?, severity)) AS severity
            FROM ({pairs}) GROUP BY ALL
            """,
            [list(SEVERITIES)],
        )

    def _plain(self, stage: Stage) -> str:
        """ATC codes come out in upper case and names in lower, which is how the graph tells them apart."""
        if self.drug_atc or self.rarest:
            raise GraphError(
                f"--drug-atc and --rarest are for TWOSIDES, and {self.path} is a plain list. Leave them out."
            )
        cases = " ".join(f"WHEN '{word}' THEN '{severity}'" for word, severity in _SEVERITY_OF.items())
        given = "lower(coalesce(severity, level, 'unknown'))"
        severity = f"CASE {given} {cases} END"
        stage.reject("given", f"{severity} IS NULL", f"severity is none of {', '.join(SEVERITIES)}", given)
        for column in _PLAIN.required:
            add_usual_form(stage, "given", column, "atc")
        a, b = (
            rf"coalesce(usual_{c}, regexp_replace(lower(nfc_normalize({c})), '[\s\pZ]+', ' ', 'g'))"
            for c in _PLAIN.required
        )
        return f"SELECT {a} AS a, {b} AS b, {severity} AS severity FROM given"

    def _twosides(self, stage: Stage) -> str:
        self._read_compounds(stage)
        limit = "" if self.rarest is None else f"LIMIT {self.rarest:d}"
        stage.db.execute(f"""
            CREATE TABLE compound_pairs AS
            SELECT DISTINCT upper(stitch_1) AS one, upper(stitch_2) AS other FROM given
            WHERE polypharmacy_side_effect IN (
                SELECT polypharmacy_side_effect FROM given GROUP BY 1 ORDER BY count(*), 1 {limit}
            )
        """)
        known = "IN (SELECT cid FROM compounds)"
        if lost := stage.value(f"SELECT count(*) FROM compound_pairs WHERE NOT (one {known} AND other {known})"):
            stage.notes.append(f"{lost:,} pairs have a compound with no ATC code, and are left out.")
        return """
            SELECT ones.atc AS a, others.atc AS b, 'unknown' AS severity
            FROM compound_pairs JOIN compounds ones ON one = ones.cid JOIN compounds others ON other = others.cid
            WHERE a <> b
        """

    def _read_compounds(self, stage: Stage) -> None:
        """Each line has a compound and any number of ATC codes."""
        path = self.drug_atc or self.path.with_name("drug-atc.csv")
        if not path.is_file():
            raise GraphError(f"TWOSIDES names drugs by CID, and {path} does not exist. Give its path with --drug-atc.")
        lines = [re.findall(r"\w+", line.upper()) for line in whole_text(path).splitlines()]
        rows = [(number, cells[0], atc) for number, cells in enumerate(lines, start=1) for atc in cells[1:]]
        stage_rows(stage, "compounds", path, ("cid", "atc"), list(rows))
        clean_column(stage, "compounds", "atc", "atc")
