"""Number the distinct values of some columns, so that each is checked once and a row shrinks to a few integers."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BETWEEN_CELLS = "\n"  # which no cell holds


class Codebook:
    def __init__(self, *columns: str) -> None:
        self._columns = columns
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)

    def __len__(self) -> int:
        return len(self._numbers)

    def encode(self, rows: pa.Table, prefixes: Sequence[str] = ("",)) -> list[np.ndarray]:
        """Each row's number, for the columns under each prefix. A column that is absent counts as empty."""
        joined = [pc.binary_join_element_wise(*self._cells(rows, prefix), _BETWEEN_CELLS) for prefix in prefixes]
        encoded = pa.concat_arrays([chunk for column in joined for chunk in column.chunks]).dictionary_encode()
        values = encoded.dictionary.to_numpy(zero_copy_only=False)
        numbers = np.fromiter(map(self._numbers.__getitem__, values), np.int32, len(values))
        return np.split(numbers[encoded.indices.to_numpy()], len(prefixes))

    def table(self) -> pa.Table:
        """`number` and the cells that it stands for."""
        cells = pc.split_pattern(pa.array(list(self._numbers), pa.string()), _BETWEEN_CELLS)
        columns = {name: pc.list_element(cells, at) for at, name in enumerate(self._columns)}
        return pa.table({"number": np.arange(len(self), dtype=np.int32)} | columns)

    def _cells(self, rows: pa.Table, prefix: str) -> list[pa.ChunkedArray | str]:
        names = [prefix + column for column in self._columns]
        return [rows[name].cast(pa.string()).fill_null("") if name in rows.column_names else "" for name in names]
