"""Each concept's best-evidenced edges in one source, kept beside the graph so that a hub's need not all be read.

A shortlist is a node with `edges`, a JSON list of [-evidence, neighbour, predicate, inverse] in ascending order, and
`whole`, which says that none was cut off. Loops and edges to the source's own generic concepts are not on it.
"""

import json
from collections.abc import Callable, Sequence

LENGTH = 128

Edge = tuple[str, str, bool]
"""neighbour, predicate, inverse"""


def best_edges(
    shortlists: Sequence[tuple[str, bool]], fan_out: int | None, counts: Callable[[str, str], bool]
) -> list[Edge] | None:
    """Merge one concept's shortlists, as (edges, whole). None if edges that were cut off could change the answer.

    `counts` takes a neighbour and a predicate.
    """
    lists = [(json.loads(edges), whole) for edges, whole in shortlists]
    horizon = min((entries[-1] for entries, whole in lists if not whole), default=None)
    best: dict[Edge, None] = {}
    for entry in sorted(entry for entries, _ in lists for entry in entries):
        _, neighbour, predicate, inverse = entry
        if counts(neighbour, predicate):
            best[neighbour, predicate, inverse] = None
        if len(best) == fan_out:
            break
        if entry == horizon:
            return None
    return list(best)
