"""The NDCs and GSNs that a drug's prescriptions carry, through which its name can reach its ingredients."""

import re
from collections import Counter

import pyarrow as pa

from graphdb.sources.code_systems import usual_form
from graphdb.sources.stage import Stage

ALIAS_SYSTEMS = ("ndc", "gsn")


def count_aliases(stage: Stage, table: str) -> None:
    """Stage `aliases` from a table with clean `system` and `code` columns, and one for each alias system."""
    rows: Counter[tuple[str, str, str, str]] = Counter()
    for alias_system in ALIAS_SYSTEMS:
        cells = f"SELECT system, code, {alias_system}, count(*) FROM {table} WHERE {alias_system} NOT NULL GROUP BY ALL"
        unread = 0
        for system, code, cell, count in stage.db.execute(cells).fetchall():
            # A cell may hold several codes, and 0 stands for none.
            aliases = {usual_form(alias_system, part) for part in cell.split() if not re.fullmatch(r"[0.]+", part)}
            rows.update({(system, code, alias_system, alias): count for alias in aliases if alias})
            unread += count * (None in aliases)
        if unread:
            stage.notes.append(f"{unread:,} prescriptions have an unreadable {alias_system}; only that was left out.")
    if rows:
        columns = [*map(list, zip(*rows, strict=True)), list(rows.values())]
        names = ["system", "code", "alias_system", "alias_code", "rows"]
        stage.db.from_arrow(pa.table(columns, names)).create("aliases")
