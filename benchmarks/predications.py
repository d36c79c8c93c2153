"""Generate a PREDICATION file in the form that NLM ships, with SemMedDB's proportions and skew. None of it is real.

uv run python -m benchmarks.predications FILE.csv.gz [ROWS]
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

FULL_SIZE = 130_000_000
_ROWS_A_TRIPLE = 5.2
_ROWS_A_CHUNK = 520_000
_CORRUPT_ROW = b'"1","1","1","1176","C0000001","x","dsyn","1","1|medd","x","y","1",\\N,\\N,\\N\n'
_PREDICATES = """PROCESS_OF LOCATION_OF AFFECTS TREATS PART_OF INTERACTS_WITH COEXISTS_WITH USES CAUSES STIMULATES
    ASSOCIATED_WITH INHIBITS ISA AUGMENTS DISRUPTS PRODUCES compared_with DIAGNOSES PREDISPOSES ADMINISTERED_TO PREVENTS
    METHOD_OF PRECEDES MEASURES higher_than OCCURS_IN CONVERTS_TO COMPLICATES MANIFESTATION_OF same_as lower_than"""
_SEMTYPES = "dsyn aapp gngm phsu topp orch bpoc fndg patf neop cell sosy bacs podg lbpr diap"
_SYLLABLES = "a bro car cho cy di en fi gen glo he in ka lo ma mi neu ol pa pro ra sis ta tha ul ve xy zo ase itis"


def cui(rank: int) -> str:
    """The id of the concept with this place in the order of frequency. Ids are spread, so hubs are not neighbours."""
    return f"C{(rank + 1) * 7_368_787 % 10**7:07}"


def generate(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    triples, concepts = int(rows / _ROWS_A_TRIPLE), int(400_000 * (rows / FULL_SIZE) ** 0.5)
    ends = _ends(random, concepts)
    predicates = pa.array([prefix + name for prefix in ("", "NEG_") for name in _PREDICATES.split()])
    shares = 0.87 ** np.arange(len(predicates) // 2)
    shares = np.concatenate([shares, shares / 20])
    subject_of, object_of = (_zipf(random, concepts, 10, triples) for _ in range(2))
    predicate_of = random.choice(len(predicates), triples, p=shares / shares.sum()).astype(np.int8)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    with igzip.open(draft, "wb", compresslevel=2) as file:
        for start in range(0, rows, _ROWS_A_CHUNK):
            row = np.arange(start, min(start + _ROWS_A_CHUNK, rows))
            # Every triple comes once, and the well-known ones again and again.
            first_times = np.arange(row[0] * triples // rows, (row[-1] + 1) * triples // rows)
            repeats = _zipf(random, triples, 100, len(row) - len(first_times))
            triple = random.permutation(np.concatenate([first_times, repeats]))
            numbers = (row + 10_000_000, row // 2 + 1_000, row // 5 * 7_919 % 38_000_000 + 1)
            lines = pc.binary_join_element_wise(
                pc.binary_join_element_wise('"', pa.array(numbers[0]).cast(pa.string()), ""),
                *(pa.array(column).cast(pa.string()) for column in numbers[1:]),
                predicates.take(predicate_of[triple]),
                ends.take(subject_of[triple]),
                pc.binary_join_element_wise(ends.take(object_of[triple]), '",\\N,\\N,\\N\n', ""),
                '","',
            )
            file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
            file.write(_CORRUPT_ROW)
    draft.replace(path)


def _zipf(random: np.random.Generator, ranks: int, offset: int, draws: int) -> np.ndarray:
    """Ranks drawn in proportion to 1 / (rank + offset)."""
    drawn = offset * (ranks / offset + 1) ** random.random(draws) - offset
    return np.minimum(drawn.astype(np.int32), ranks - 1)


def _ends(random: np.random.Generator, concepts: int) -> pa.Array:
    """The four cells of each concept. Some are genes with piped ids, and some names need escapes or Latin-1."""
    syllables, semtypes = _SYLLABLES.split(), _SEMTYPES.split()
    ends = []
    for rank, picks in enumerate(random.integers(len(syllables), size=(concepts, 9)).tolist()):
        first, second = ("".join(syllables[pick] for pick in part) for part in (picks[:4], picks[4 : 4 + rank % 6]))
        ids, name = cui(rank), f"{first.title()} {second}".strip()
        if rank % 20 == 7:
            ids, name = f"{ids}|{rank}", f"{name} gene|{first.upper()}"
        elif rank % 200 == 198:
            ids, name = f"{rank}|{rank + 1}", f"{first.upper()}|{second.upper()}"
        elif rank % 500 == 311:
            name = f'{name}, \\"{second}\\" \xe9'
        is_generic = rank < 750 and rank % 3 == 0
        ends.append(f'{ids}","{name}","{semtypes[picks[0] % len(semtypes)]}","{int(not is_generic)}'.encode("latin-1"))
    return pa.array(ends).view(pa.string())


if __name__ == "__main__":
    generate(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else FULL_SIZE)
