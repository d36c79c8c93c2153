"""UMLS's MRCONSO.RRF: of its 17 million names for concepts, the few that can map a code."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphdb.errors import GraphError
from graphdb.sources.codes import clean_codes
from graphdb.sources.map_rows import ICD9_SYSTEM, IS_RANGE, open_bytes
from graphdb.sources.stage import Stage

_FIELDS = "cui lat ts lui stt sui ispref aui saui scui sdui sab tty code str srl suppress cvf end".split()  # noqa: SIM905
_WANTED = ["cui", "sab", "tty", "code", "str"]
_TERM_TYPES = {
    "ICD9CM": "PT HT",
    "ICD10CM": "PT HT",
    "ICD10PCS": "PT PX HT HX",
    "ATC": "PT IN",
    "RXNORM": "IN PIN MIN BN SCD SBD SCDF SBDF SCDC SBDC GPCK BPCK",
    "MSH": "MH",
}
"""The terms that stand for a code itself. Its entry terms are narrower, and belong to other concepts."""
_TERMS = pa.array([f"{vocabulary} {term}" for vocabulary, terms in _TERM_TYPES.items() for term in terms.split()])


def read_mrconso(stage: Stage, path: Path) -> None:
    stage.db.execute(f"CREATE TABLE atoms (line BIGINT, {', '.join(f'{field} VARCHAR' for field in _WANTED)})")
    rows = 0
    for batch in _batches(path):
        terms = pc.binary_join_element_wise(batch["sab"], batch["tty"], " ")
        stage.db.register("batch", batch.filter(pc.is_in(terms, _TERMS)))
        stage.db.execute("INSERT INTO atoms FROM batch")
        stage.progress(f"Reading {path.name}", rows := rows + len(batch), None)
    stage.db.execute(f"""
        CREATE TABLE given AS
        SELECT line, code, cui, tty, str,
            CASE sab WHEN 'ICD9CM' THEN {ICD9_SYSTEM} WHEN 'MSH' THEN 'mesh' ELSE lower(sab) END AS system
        FROM atoms WHERE NOT {IS_RANGE}
    """)
    stage.account("given", path, used := stage.value("SELECT count(*) FROM given"))
    if not used:
        raise GraphError(f"{path} has no codes of {', '.join(_TERM_TYPES)}. Take a UMLS subset that includes them.")
    stage.notes.append(f"{used:,} of {rows:,} rows name a code of {', '.join(_TERM_TYPES)}; no other can map one.")
    clean_codes(stage, "given")
    stage.db.execute("""
        CREATE TABLE links AS
        SELECT system, code, cui, min(str) FILTER (system IN ('icd9cm', 'icd9proc', 'atc', 'rxnorm')) AS title
        FROM given GROUP BY ALL
        UNION
        SELECT 'drug', lower(str), cui, NULL FROM given WHERE system = 'rxnorm' AND tty = 'IN'
    """)


def _batches(path: Path) -> Iterator[pa.Table]:
    """RRF knows no quoting, and ends each line with a bar."""
    try:
        with open_bytes(path) as stream:
            done = 0
            for batch in pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(column_names=_FIELDS, block_size=2**23),
                pyarrow.csv.ParseOptions(delimiter="|", quote_char=False, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(include_columns=_WANTED, column_types=dict.fromkeys(_WANTED, pa.string())),
            ):
                lines = np.arange(done, done := done + len(batch)) + 1
                yield pa.table([lines, *batch.columns], ["line", *_WANTED])
    except pa.ArrowInvalid as error:
        raise GraphError(f"{path} is cut short, or is not MRCONSO.RRF as UMLS ships it: {error}") from error
