"""Check a user's settings against the types that their dataclass declares."""

from collections.abc import Iterable, Mapping
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from ml.errors import RunError


def require_choice(option: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise RunError(f"{option} cannot be {value!r}. Choose from: {', '.join(choices)}.")


def require_valid(owner: str, defaults: Any, changes: Mapping[str, Any]) -> None:
    types = get_type_hints(type(defaults), include_extras=True)
    for name, value in changes.items():
        option = name.replace("_", "-")
        if name not in vars(defaults):
            raise RunError(f"--{option} does not apply to {owner}. Its settings are: {', '.join(vars(defaults))}.")
        try:
            TypeAdapter(types[name]).validate_python(value, strict=True)
        except ValidationError as error:
            raise RunError(f"--{option} cannot be {value!r}. {error.errors()[0]['msg']}.") from None
