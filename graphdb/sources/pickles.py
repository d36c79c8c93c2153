"""Read the data in a pickle, and run nothing that it names.

Every class or function that a pickle asks for is answered with a stand-in that only keeps its arguments. NumPy's
values are then rebuilt from their bytes, so not even NumPy's own unpickling sees the file.
"""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from graphdb.errors import GraphError

# Being inert, any name would be safe. One outside this list shows that the file is not plain data.
_EXPECTED = re.compile(
    r"dill\._?dill \w+"
    r"|(builtins|__builtin__|__main__) (__main__|object|dict|bytes|getattr|setattr)"
    r"|copy_?reg _reconstructor|_codecs encode|[\w.]+ (Voc|__dict__)"
    r"|numpy (ndarray|matrix|dtype)|numpy\._?core\.\w+ (_reconstruct|scalar|_frombuffer)"
)


class StandIn:
    """What a pickle gets for a call or a new object. Its class bears the name that was asked for."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __new__(cls, *arguments: Any) -> Any:
        match cls.__name__, arguments:  # dill's ways to make a class, and to name a function
            case "_create_type" | "_load_type", _:
                return type("Object", (StandIn,), {})
            case "_get_attr" | "getattr", (StandIn(arguments=(str(module), *_)), str(name)):
                return _class_for(module, name)
        made = super().__new__(cls)
        made.arguments = arguments
        return made

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *arguments: Any) -> StandIn:
        made: StandIn = StandIn()
        return made


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[StandIn]:
        return _class_for(module, name)


def _class_for(module: str, name: str) -> type[StandIn]:
    if not _EXPECTED.fullmatch(f"{module} {name}"):
        raise pickle.UnpicklingError(f"it asks to run {f'{module}.{name}'!r}, which was not done")
    return type(name, (StandIn,), {})


def read_pickle(path: Path) -> Any:
    """Lists, dicts, numbers and text come as they are, and all else as a `StandIn`."""
    try:
        with path.open("rb") as file:
            return _Unpickler(file, encoding="latin-1").load()
    except Exception as error:  # a damaged pickle can raise anything
        raise GraphError(f"Cannot read {path}: {error}. It must be a whole pickle of plain data.") from error


def plain(value: Any) -> Any:
    """A NumPy array or scalar as Python's lists, numbers or text. Anything else, or a damaged one, is left as it is."""
    if not isinstance(value, StandIn):
        return value
    try:
        match type(value).__name__, value.arguments, value.state:
            case ("_reconstruct", _, state) | ("_create_array", (_, _, state, *_), _):
                _, shape, dtype, fortran, data = state
                return _array(data, dtype, shape, "F" if fortran else "C")
            case "_frombuffer", (data, dtype, shape, order), _:
                return _array(data, dtype, shape, order)
            case "scalar", (dtype, data), _:
                return _array(data, dtype, (), "C")
    except TypeError, ValueError, LookupError, AttributeError:
        pass
    return value


def _array(data: Any, dtype: StandIn, shape: Any, order: Any) -> Any:
    layout = dtype.state[1] + dtype.arguments[0]
    if not re.fullmatch(r"[<>|][biufU]\d+", layout):
        raise TypeError(layout)
    if isinstance(data, StandIn):  # before protocol 3, bytes are stored as text to be encoded
        data = data.arguments[0] if data.arguments else ""
    values = np.frombuffer(data.encode("latin-1") if isinstance(data, str) else data, layout)
    return values.reshape(shape, order=order).tolist() if values.size else []
